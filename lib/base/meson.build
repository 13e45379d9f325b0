lib_sources += files('buf.c', 'diag.c', 'map.c')
