pmixctl = executable('pmixctl',
  files(
    'act.c',
    'follow.c',
    'get.c',
    'info.c',
    'jobs.c',
    'list.c',
    'main.c',
    'nodes.c',
    'options.c',
    'output.c',
    'pmixctl.c',
    'ps.c',
    'rank_set.c',
    'stack.c',
    'watch.c',
    'why.c',
    'why_nodes.c',
  ),
  dependencies: [pmix_dep, tools_common, threads],
  # An RPATH, unlike a RUNPATH, wins over an LD_LIBRARY_PATH that leads to another libpmix.so.2.
  link_args: '-Wl,--disable-new-dtags',
  install_rpath: get_option('prefix') / get_option('libdir'),
  install: true,
)

install_man('pmixctl.1')
install_data('completion.bash',
  rename: 'pmixctl',
  install_dir: get_option('datadir') / 'bash-completion' / 'completions',
)
