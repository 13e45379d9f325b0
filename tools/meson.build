subdir('common')
subdir('pmixrun')
subdir('pmixctl')
