# One program for each NAME.c. One a line, sorted.
names = [
  'embedding',
  'external_progress',
  'flow',
  'flux',
  'host',
  'quirks',
  'resources',
  'server',
  'users',
  'wire',
]

foreach name : names
  test(name,
    executable(name, name + '.c', dependencies: [support_dep, hwloc], export_dynamic: name == 'flux'),
    args: '--tap=@0@/@1@.tap'.format(meson.current_build_dir(), name),
    suite: 'integration',
    timeout: 600,
  )
endforeach
