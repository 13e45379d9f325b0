lib_sources += files(
  'access.c',
  'flow.c',
  'job.c',
  'peer.c',
  'proc_list.c',
  'processed.c',
  'procset.c',
  'request.c',
  'upcall.c',
  'user.c',
)
