# One program for each NAME.c. One a line, sorted.
names = [
  'bad_peers',
  'deadlines',
  'endurance',
  'faults',
  'limits',
  'pitfalls',
  'scarcity',
]

foreach name : names
  test(name,
    executable(name, name + '.c', dependencies: [support_dep, hwloc]),
    args: '--tap=@0@/@1@.tap'.format(meson.current_build_dir(), name),
    depends: name == 'scarcity' ? failing_libpmix : [],
    suite: 'integration',
    timeout: 600,
  )
endforeach
