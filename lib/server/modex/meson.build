lib_sources += files(
  'blob.c',
  'dmodex.c',
  'fence_history.c',
  'get.c',
  'get_rule.c',
  'modex.c',
)
