lib_sources += files(
  'channel.c',
  'commands.c',
  'hold.c',
  'job.c',
  'keys.c',
  'port.c',
  'session.c',
  'setup.c',
  'spawn.c',
)
