lib_sources += files(
  'audience.c',
  'cache.c',
  'event.c',
  'notify.c',
  'relay.c',
  'subscriber.c',
  'subscription.c',
)
