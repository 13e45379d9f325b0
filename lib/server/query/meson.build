lib_sources += files(
  'answer.c',
  'attendance.c',
  'attributes.c',
  'inspect.c',
  'query.c',
  'rank_lists.c',
  'waits.c',
)
