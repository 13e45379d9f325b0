test_headers = include_directories('..')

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

test_defines = [
  '-DSOURCE_DIR="@0@"'.format(meson.project_source_root()),
  '-DBUILD_DIR="@0@"'.format(meson.project_build_root()),
]
