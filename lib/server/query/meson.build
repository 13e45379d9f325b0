lib_sources += files(
  'attributes.c',
  'inspect.c',
  'query.c',
)
