tools_common = declare_dependency(
  link_with: static_library('common', 'table.c', 'text.c', 'why.c', dependencies: pmix_dep),
  include_directories: '..',
)
