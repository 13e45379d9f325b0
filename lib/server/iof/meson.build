lib_sources += files(
  'cache.c',
  'deliver.c',
  'pull.c',
  'push.c',
)
