lib_sources += files(
  'cache.c',
  'client.c',
  'fence.c',
  'get.c',
  'greet.c',
  'init.c',
  'publish.c',
  'put.c',
  'resolve.c',
)
