# One program, pmixrun_NAME, for each NAME.c. One a line, sorted.
pmixrun_tests = [
  'ends',
  'files',
  'hosts',
  'io',
  'join',
  'launch',
  'options',
  'placement',
  'port',
  'publish',
  'spawn',
]

foreach file : pmixrun_tests
  name = 'pmixrun_' + file
  test(name,
    executable(name, file + '.c', dependencies: [support_dep, hwloc]),
    args: '--tap=@0@/@1@.tap'.format(meson.current_build_dir(), name),
    suite: 'integration',
    timeout: 600,
  )
endforeach
