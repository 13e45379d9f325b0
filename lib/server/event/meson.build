lib_sources += files(
  'event.c',
  'subscriber.c',
)
