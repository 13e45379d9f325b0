lib_sources += files(
  'cleanup.c',
  'control.c',
  'credential.c',
  'monitor.c',
  'publish.c',
  'remove_tree.c',
  'run_as_user.c',
  'spawn.c',
)
