# docs/contributing.md says how to add a test of each kind.
if get_option('tests').allowed()
  subdir('bench') # needs no Criterion
endif

criterion = dependency('criterion', required: get_option('tests'))
if not criterion.found()
  subdir_done()
endif

subdir('support')
subdir('abi')
subdir('tree')
subdir('unit')
subdir('fuzz')
subdir('integration')
subdir('consumers')
