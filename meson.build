project('uvpmix', 'c',
  version: '0.2.0',
  license: 'BSD-3-Clause',
  meson_version: '>= 1.0',
  default_options: ['c_std=c11', 'warning_level=2', 'buildtype=debugoptimized', 'libdir=lib'],
)

# The release of PMIx whose ABI this is. Consumers test this number, in pmix.pc and pmix_version.h.
pmix_level = '5.0.8'

cc = meson.get_compiler('c')
add_project_arguments(
  '-D_GNU_SOURCE',
  '-DUVPMIX_VERSION="@0@"'.format(meson.project_version()),
  '-DUVPMIX_LEVEL="@0@"'.format(pmix_level),
  cc.get_supported_arguments(
    '-Wshadow', '-Wstrict-prototypes', '-Wmissing-prototypes', '-Wformat=2', '-Wundef', '-Wvla',
    '-Wpointer-arith',
  ),
  language: 'c',
)
# Meson keeps assertions in every build type. We keep them only for debugging and testing.
if not (get_option('buildtype') == 'debug' or get_option('tests').enabled() or get_option('fuzz'))
  add_project_arguments('-DNDEBUG', language: 'c')
endif
if get_option('fuzz')
  add_project_arguments('-fsanitize=fuzzer-no-link', language: 'c')
  add_project_link_arguments('-fsanitize=fuzzer-no-link', language: 'c')
endif

threads = dependency('threads')
hwloc = dependency('hwloc', version: '>= 2.0')
if get_option('static_libuv')
  libuv = dependency('libuv-static', 'libuv', version: '>= 1.23', static: true)
  if not cc.links('#include <uv.h>\nint start(uv_loop_t *loop) { return uv_loop_init(loop); }',
    args: ['-D_GNU_SOURCE', '-fPIC', '-shared', '-Wl,--exclude-libs,ALL'],
    dependencies: libuv,
    name: 'libuv in a shared library',
  )
    error('static_libuv needs a static libuv that was built with -fPIC: see docs/install.md')
  endif
else
  libuv = dependency('libuv', version: '>= 1.23')
endif

# We use a few functions of each of these. Linked in, they spare every process two libraries to load.
small_libraries = []
foreach small : [
  [dependency('msgpack-c', 'msgpack'), ['msgpack-c', 'msgpackc'], 'msgpack_unpack', 'static_msgpack'],
  [dependency('zlib'), ['z'], 'deflate', 'static_zlib'],
]
  chosen = small[0]
  linked_in = false
  foreach name : get_option(small[3]).allowed() ? small[1] : []
    archive = cc.find_library(name, static: true, required: false,
      dirs: small[0].get_variable(pkgconfig: 'libdir', default_value: '/usr/lib'))
    if not linked_in and archive.found() and cc.links(
      'void @0@(void); void use(void) { @0@(); }'.format(small[2]),
      args: ['-fPIC', '-shared', '-Wl,--exclude-libs,ALL'], dependencies: archive,
      name: 'lib@0@.a in a shared library'.format(name),
    )
      chosen = [small[0].partial_dependency(compile_args: true, includes: true), archive]
      linked_in = true
    endif
  endforeach
  assert(linked_in or not get_option(small[3]).enabled(), small[3] + ' needs an archive built with -fPIC')
  small_libraries += chosen
endforeach

subdir('include')
subdir('man')
subdir('lib')
subdir('pkgconfig')
subdir('tools')
# A project that includes this one gets its tests only by asking.
if not meson.is_subproject() or get_option('tests').enabled()
  subdir('test')
endif
