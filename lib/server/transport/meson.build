lib_sources += files(
  'acceptor.c',
  'folder.c',
  'local.c',
  'rendezvous.c',
  'socket_peer.c',
)
subdir('native')
subdir('openpmix')
