# Version is the PMIx level, which consumers test, and not the project's own.
versions = {'pmix_level': pmix_level, 'uvpmix_version': meson.project_version()}

# Without a run path, a program built against a private prefix would load the system's libpmix.so.2.
rpath = '-Wl,-rpath,${libdir} '

configure_file(
  input: 'pmix.pc.in',
  output: 'pmix.pc',
  configuration: versions + {
    'prefix': get_option('prefix').replace(' ', '\\ '),
    'libdir': '${prefix}' / get_option('libdir'),
    'includedir': '${prefix}' / get_option('includedir'),
    'rpath': get_option('prefix') == '/usr' ? '' : rpath,
  },
  install_dir: get_option('libdir') / 'pkgconfig',
)

# pkg-config prefers this one when PKG_CONFIG_PATH names this folder of the build tree.
configure_file(
  input: 'pmix.pc.in',
  output: 'pmix-uninstalled.pc',
  configuration: versions + {
    'prefix': meson.project_build_root().replace(' ', '\\ '),
    'libdir': '${prefix}/lib',
    'includedir': meson.project_source_root().replace(' ', '\\ ') + '/include',
    'rpath': rpath,
  },
)
