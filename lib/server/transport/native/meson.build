lib_sources += files(
  'codec.c',
  'futex_barrier.c',
  'listen.c',
  'native.c',
  'pmi_hello.c',
)
