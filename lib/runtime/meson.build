lib_sources += files('life.c', 'membership.c', 'self.c', 'settings.c')
