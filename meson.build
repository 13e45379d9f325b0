project('uvpmix', 'c',
  version: '0.1.0',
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
if get_option('fuzz')
  add_project_arguments('-fsanitize=fuzzer-no-link', language: 'c')
  add_project_link_arguments('-fsanitize=fuzzer-no-link', language: 'c')
endif

threads = dependency('threads')
hwloc = dependency('hwloc', version: '>= 2.0')
if get_option('static_libuv')
  libuv = dependency('libuv-static', 'libuv', version: '>= 1.44', static: true)
  if not cc.links('#include <uv.h>\nint start(uv_loop_t *loop) { return uv_loop_init(loop); }',
    args: ['-D_GNU_SOURCE', '-fPIC', '-shared', '-Wl,--exclude-libs,ALL'],
    dependencies: libuv,
    name: 'libuv in a shared library',
  )
    error('static_libuv needs a static libuv that was built with -fPIC: see docs/install.md')
  endif
else
  libuv = dependency('libuv', version: '>= 1.44')
endif
msgpack = dependency('msgpack-c', 'msgpack')

# Only PMIx_Data_compress needs zlib. Linked in, it spares every process the loading of a library.
zlib = dependency('zlib')
if get_option('static_zlib').allowed()
  zlib_archive = cc.find_library('z', static: true, required: get_option('static_zlib'),
    dirs: zlib.get_variable(pkgconfig: 'libdir', default_value: '/usr/lib'))
  if zlib_archive.found()
    zlib = [zlib.partial_dependency(compile_args: true, includes: true), zlib_archive]
  endif
endif

subdir('include')
subdir('lib')
subdir('pkgconfig')
subdir('tools')
# A project that includes this one gets its tests only by asking.
if not meson.is_subproject() or get_option('tests').enabled()
  subdir('test')
endif
