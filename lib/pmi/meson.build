lib_sources += files('engine.c', 'mapping.c', 'pmi1.c', 'pmi2.c', 'spawn.c')
