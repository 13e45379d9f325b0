lib_sources += files(
  'backlog.c',
  'chain.c',
  'event.c',
  'handler.c',
  'listen.c',
)
