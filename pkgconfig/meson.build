# Version is the PMIx level, which consumers test, and not the project's own.
versions = {'pmix_level': pmix_level, 'uvpmix_version': meson.project_version()}
msgpack_flag = cc.find_library('msgpack-c', required: false).found() ? '-lmsgpack-c' : '-lmsgpackc'
versions += {'small_libraries': msgpack_flag + ' -lz'}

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

folders = {'prefix': get_option('prefix')}
foreach name : ['bindir', 'includedir', 'libdir', 'mandir']
  folders += {name: get_option('prefix') / get_option(name)}
endforeach

foreach name : ['PMIxConfig.cmake', 'PMIxConfigVersion.cmake']
  configure_file(
    input: name + '.in',
    output: name,
    configuration: versions + folders,
    # CMake on Debian does not search lib64.
    install_dir: get_option('datadir') / 'cmake' / 'PMIx',
  )
endforeach

configure_file(
  input: 'modulefile.in',
  output: meson.project_version(),
  configuration: versions + folders,
  install_dir: get_option('datadir') / 'modulefiles' / 'uvpmix',
)

# libpmix.a is one object whose inner names are local, so that none clashes with a program's own.
joined = custom_target(
  input: lib_objects,
  output: 'joined.o',
  command: [cc.cmd_array(), '-r', '-nostdlib', '-o', '@OUTPUT@', '-Wl,--whole-archive', '@INPUT@'],
)
localized = custom_target(
  input: joined,
  output: 'pmix.o',
  command: [
    find_program('objcopy'), '--wildcard', '--keep-global-symbol=PMIx_*',
    '--keep-global-symbol=pmix_*', '--keep-global-symbol=uvpmix_*', '@INPUT@', '@OUTPUT@',
  ],
)
custom_target(
  input: localized,
  output: 'libpmix.a',
  command: [find_program('ar'), 'rcsD', '@OUTPUT@', '@INPUT@'],
  install: true,
  install_dir: get_option('libdir'),
)
