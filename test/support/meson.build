test_headers = include_directories('..')
test_defines = [
  '-DSOURCE_DIR="@0@"'.format(meson.project_source_root()),
  '-DBUILD_DIR="@0@"'.format(meson.project_build_root()),
]
# Under a sanitizer, memory and threads are not only ours, and other programs cannot load us.
sanitized = get_option('b_sanitize') != 'none'
test_defines += '-DSANITIZED=@0@'.format(sanitized.to_int())
if get_option('b_sanitize') == 'thread'
  criterion = declare_dependency(sources: files('sanitizer.c'), dependencies: criterion)
endif

# Wrapping at link time reaches our own objects alone, and leaves the sanitizers their malloc.
allocation_wraps = []
foreach name : ['malloc', 'calloc', 'realloc', 'reallocarray', 'strdup', 'strndup', 'asprintf',
                'vasprintf', '__asprintf_chk', '__vasprintf_chk']
  allocation_wraps += '-Wl,--wrap=' + name
endforeach
allocation_dep = declare_dependency(
  include_directories: test_headers,
  link_whole: static_library('allocation', 'allocation.c', include_directories: test_headers),
  link_args: allocation_wraps,
)
failing_libpmix = shared_library('pmix',
  link_whole: lib_objects,
  dependencies: [lib_dependencies, allocation_dep],
  link_args: '-Wl,--exclude-libs,libz.a:libuv.a:libuv_a.a',
  soversion: '2',
)

random_value_dep = declare_dependency(
  link_with: static_library('random_value', 'random_value.c',
    include_directories: [test_headers, public_headers],
    dependencies: hwloc,
  ),
)

mock_host_dep = declare_dependency(
  include_directories: test_headers,
  link_with: static_library('mock_host', 'mock_host.c',
    include_directories: [test_headers, public_headers],
  ),
)

support = static_library('support',
  'check.c',
  'command.c',
  'hub.c',
  'launch.c',
  'node.c',
  'observe.c',
  'openpmix.c',
  'peers.c',
  'raw.c',
  'scenario.c',
  'upcalls.c',
  '../../lib/base/buf.c',
  c_args: test_defines,
  include_directories: [test_headers, public_headers, lib_headers],
  dependencies: criterion.partial_dependency(compile_args: true),
)
# Without PIE a function has one address in every process of a test, which cluster.h relies on.
support_dep = declare_dependency(
  compile_args: test_defines,
  include_directories: test_headers,
  link_with: support,
  link_args: ['-no-pie', '-Wl,--undefined=main'],
  dependencies: [mock_host_dep, pmix_dep, random_value_dep, criterion, threads],
)
