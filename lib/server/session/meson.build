lib_sources += files(
  'client.c',
  'hello.c',
  'leave.c',
  'tool.c',
)
