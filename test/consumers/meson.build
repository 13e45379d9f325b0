# Real MPIs, Slurm and the like. They cannot load a library that was built with a sanitizer.
if sanitized
  subdir_done()
endif

# One program for each NAME.c. One a line, sorted.
consumer_tests = [
  'command_lines',
  'dynamics',
  'example_cluster',
  'example_debugger',
  'examples',
  'habits',
  'leftovers',
  'mpirun',
  'open_mpi',
  'openpmix_peers',
  'own_libuv',
  'own_openpmix',
  'pmi',
  'redirect',
  'slurm',
  'stack',
  'tools',
]

foreach name : consumer_tests
  test(name,
    executable(name, name + '.c', dependencies: support_dep),
    args: ['--jobs=1', '--tap=@0@/@1@.tap'.format(meson.current_build_dir(), name)],
    suite: 'consumers',
    timeout: 900,
    priority: 1,
  )
endforeach

# These share their ranks with the links' own tests.
foreach name : ['openpmix_launchers', 'pmi_launchers']
  test(name,
    executable(name, name + '.c', openpmix_link_ranks, dependencies: support_dep),
    args: ['--jobs=1', '--tap=@0@/@1@.tap'.format(meson.current_build_dir(), name)],
    suite: 'consumers',
    timeout: 900,
    priority: 1,
  )
endforeach
