lib_sources += files(
  'chain.c',
  'event.c',
  'handler.c',
  'listen.c',
)
