lib_sources += files('maps.c')
