lib_sources += files('handles.c', 'progress.c')
