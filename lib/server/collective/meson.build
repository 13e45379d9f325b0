lib_sources += files(
  'collective.c',
  'connect.c',
  'exchange.c',
  'fence.c',
)
