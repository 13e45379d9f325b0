# One program for each NAME.c. One a line, sorted.
names = [
  'client',
  'environment',
  'fence',
  'futex_barrier',
  'get',
  'get_missing',
  'hardware',
  'later_fences',
  'life',
  'old_names',
  'rounds',
  'shared_topology',
  'timeouts',
  'values',
]

foreach name : names
  test(name,
    executable(name, name + '.c', dependencies: [support_dep, hwloc]),
    args: '--tap=@0@/@1@.tap'.format(meson.current_build_dir(), name),
    suite: 'integration',
    timeout: 600,
  )
endforeach
