lib_sources += files(
  'dialect.c',
  'engine.c',
  'mapping.c',
  'pmi1.c',
  'pmi2.c',
  'reply.c',
  'request.c',
  'spawn.c',
)
