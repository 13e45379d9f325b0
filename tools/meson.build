subdir('pmixrun')
subdir('pmixctl')
