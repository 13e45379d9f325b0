lib_sources += files(
  'hello.c',
  'tool.c',
)
