lib_sources += files(
  'address.c',
  'bell.c',
  'link.c',
  'link_call.c',
  'loopback.c',
  'membership.c',
  'msg.c',
  'receive.c',
  'rendezvous.c',
  'self.c',
  'send.c',
  'trace.c',
)
