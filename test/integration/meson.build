# One program for each NAME.c, on the shared library and the public headers. One a line, sorted.
integration_tests = [
  'cleanup',
  'client',
  'control',
  'credential',
  'endurance',
  'event',
  'faults',
  'fence',
  'get',
  'hardware',
  'host',
  'limits',
  'log',
  'monitor',
  'pmi',
  'pmixrun',
  'pmixrun_ends',
  'pmixrun_io',
  'pmixrun_names',
  'resources',
  'scarcity',
  'server',
  'values',
  'wire',
]

foreach name : integration_tests
  test(name,
    executable(name, name + '.c', dependencies: [support_dep, hwloc]),
    args: '--tap=@0@/@1@.tap'.format(meson.current_build_dir(), name),
    suite: 'integration',
    timeout: 600,
  )
endforeach
