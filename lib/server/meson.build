lib_sources += files(
  'init.c',
  'modules.c',
)
subdir('core')
subdir('transport')
subdir('pmi')
subdir('session')
subdir('nspace')
subdir('modex')
subdir('collective')
subdir('group')
subdir('event')
subdir('iof')
subdir('query')
subdir('services')
subdir('hosts')
