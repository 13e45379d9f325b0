lib_sources += files(
  'address.c',
  'link.c',
  'msg.c',
  'receive.c',
  'rendezvous.c',
  'self.c',
  'send.c',
  'trace.c',
)
