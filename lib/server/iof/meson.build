lib_sources += files(
  'cache.c',
  'iof.c',
)
