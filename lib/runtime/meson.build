lib_sources += files('life.c')
