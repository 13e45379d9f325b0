lib_sources += files(
  'calls.c',
  'client_store.c',
  'connection.c',
  'encoded.c',
  'handshake.c',
  'linger.c',
  'port.c',
  'process.c',
  'shares.c',
  'stream.c',
)
