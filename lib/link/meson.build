lib_sources += files(
  'call.c',
  'link.c',
)
