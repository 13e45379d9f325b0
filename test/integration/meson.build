# One program for each NAME.c, on the shared library and the public headers. One a line, sorted.
integration_tests = [
  'bad_peers',
  'bell',
  'cleanup',
  'client',
  'control',
  'credential',
  'deadlines',
  'endurance',
  'event',
  'faults',
  'fence',
  'get',
  'groups',
  'hardware',
  'host',
  'invite',
  'iof',
  'life',
  'limits',
  'limits_tools',
  'log',
  'monitor',
  'pitfalls',
  'pmi',
  'pmixctl',
  'query',
  'resources',
  'scarcity',
  'server',
  'spawn',
  'tools',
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

subdir('pmixrun')
