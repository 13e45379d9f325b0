pmixrun = executable('pmixrun',
  files(
    'control.c', 'environment.c', 'events.c', 'groups.c', 'input.c', 'job.c', 'launch.c', 'main.c',
    'names.c', 'options.c', 'output.c', 'process.c', 'program.c', 'queries.c', 'registration.c',
    'server.c', 'session.c', 'signals.c', 'sink.c', 'spawn.c', 'spec.c', 'stuck.c',
    'supervisor.c', 'tools.c', 'topology.c', 'upcall.c', 'util.c', 'warden.c',
  ),
  dependencies: [pmix_dep, tools_common, threads, hwloc, libuv, cc.find_library('util', required: false)],
  # An RPATH, unlike a RUNPATH, wins over an LD_LIBRARY_PATH that leads to another libpmix.so.2.
  link_args: '-Wl,--disable-new-dtags',
  install_rpath: get_option('prefix') / get_option('libdir'),
  install: true,
)

install_man('pmixrun.1')
install_data('completion.bash',
  rename: 'pmixrun',
  install_dir: get_option('datadir') / 'bash-completion' / 'completions',
)
