lib_sources += files('kv_add.c', 'kv_find.c', 'kv_table.c', 'segment.c')
