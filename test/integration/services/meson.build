# One program for each NAME.c. One a line, sorted.
names = [
  'cleanup',
  'control',
  'credential',
  'event',
  'log',
  'monitor',
  'query',
]

foreach name : names
  test(name,
    executable(name, name + '.c', dependencies: [support_dep, hwloc]),
    args: '--tap=@0@/@1@.tap'.format(meson.current_build_dir(), name),
    suite: 'integration',
    timeout: 600,
  )
endforeach
