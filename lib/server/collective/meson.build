lib_sources += files(
  'collective.c',
  'connect.c',
  'connection.c',
  'count.c',
  'exchange.c',
  'fence.c',
  'participant.c',
  'rival.c',
)
