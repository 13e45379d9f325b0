libdw = dependency('libdw').partial_dependency(compile_args: true) # see libdw.h
tools_common = declare_dependency(
  link_with: static_library('common',
    'libdw.c', 'query.c', 'ranks.c', 'stacks.c', 'stacks_print.c', 'symbols.c', 'table.c',
    'text.c', 'unwind.c', 'value.c', 'why.c',
    dependencies: [pmix_dep, threads, hwloc, libdw],
  ),
  include_directories: '..',
  dependencies: [threads, hwloc, libdw, dependency('dl')],
)
