lib_sources += files(
  'futex_barrier.c',
  'listen.c',
  'local.c',
  'native.c',
  'native_codec.c',
  'rendezvous.c',
)
