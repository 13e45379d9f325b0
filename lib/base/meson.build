lib_sources += files('buf.c', 'diag.c', 'lazy.c', 'map.c', 'python.c', 'section.c', 'siphash.c')
