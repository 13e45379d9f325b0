lib_sources += files(
  'awaited.c',
  'blob.c',
  'collect_job_info.c',
  'commit.c',
  'dmodex.c',
  'fence_history.c',
  'get.c',
  'get_rule.c',
  'job_fetch.c',
  'key_fetch.c',
  'node_data.c',
  'pending_get.c',
)
