lib_sources += files('defer.c', 'external.c', 'handles.c', 'loop.c', 'progress.c')
if not get_option('static_libuv')
  lib_sources += files('libuv.c')
endif
