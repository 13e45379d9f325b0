lib_sources += files(
  'job_summary.c',
  'pset.c',
  'regex.c',
  'register.c',
  'resource_table.c',
  'resources.c',
  'setup_application.c',
  'setup_fork.c',
)
