lib_sources += files(
  'futex_barrier.c',
  'listen.c',
  'native.c',
  'rendezvous.c',
)
