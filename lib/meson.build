# A folder includes only the folders before it; client and server do not include each other.
lib_sources = []
subdir('base')
subdir('codec')
subdir('types')
subdir('store')
subdir('topology')
subdir('progress')
subdir('wire')
subdir('pmi')
subdir('openpmix')
subdir('link')
subdir('runtime')
subdir('event')
subdir('client')
subdir('server')

lib_headers = include_directories('.')
lib_dependencies = [threads, dependency('dl'), hwloc, libuv, small_libraries]

# The same objects make the shared library and, with their hidden names in reach, the unit tests.
lib_objects = static_library('uvpmix', lib_sources,
  include_directories: [public_headers, lib_headers],
  dependencies: lib_dependencies,
  gnu_symbol_visibility: 'hidden',
  pic: true,
)
internal_dep = declare_dependency(
  include_directories: [public_headers, lib_headers],
  link_with: lib_objects,
  dependencies: lib_dependencies,
)

# The list also hides what is linked in from archives.
exports = meson.current_source_dir() / 'exports.map'
libpmix = shared_library('pmix',
  link_whole: lib_objects,
  dependencies: lib_dependencies,
  link_args: ['-Wl,-Bsymbolic-functions', '-Wl,--version-script=' + exports],
  link_depends: exports,
  soversion: '2',
  install: true,
)
pmix_dep = declare_dependency(
  include_directories: [public_headers, compatibility_headers],
  link_with: libpmix,
  version: pmix_level,
)
meson.override_dependency('pmix', pmix_dep)

# Defined here so that it lies beside the library in the build tree too. It can use no runtime.
bare = ['-ffreestanding', '-fno-stack-protector', '-fno-sanitize=all']
redirect = shared_library('uvpmix-redirect', 'redirect/redirect.c',
  c_args: bare,
  link_args: bare + '-nostdlib',
  override_options: ['b_coverage=false', 'b_sanitize=none'],
  install: true,
)

# pmixrun puts this folder on its ranks' LD_LIBRARY_PATH, so it must hold nothing else.
ranks_folder = 'uvpmix-ranks'
install_symlink('libpmix.so.2',
  pointing_to: '../libpmix.so.2',
  install_dir: get_option('libdir') / ranks_folder,
)
# The same in the build tree, where a target can have no subfolder.
run_command('mkdir', '-p', meson.current_build_dir() / ranks_folder, check: true)
run_command('ln', '-sf', '../libpmix.so.2', meson.current_build_dir() / ranks_folder, check: true)
