public_headers = include_directories('.')
# Where Open MPI looks for src/include/pmix_frameworks.h.
compatibility_headers = include_directories('pmix')

# lib/types takes the names of constants and, from the last, of attributes.
named_headers = files('uvpmix/constants.h', 'uvpmix/statuses.h', 'uvpmix/attributes.h')

# man/ makes its pages of these.
documented_headers = files(
  'pmix.h', 'pmix_common.h', 'pmix_server.h', 'pmix_tool.h', 'uvpmix.h', 'uvpmix/helpers.h',
)

install_headers(
  'pmix.h', 'pmix_common.h', 'pmix_server.h', 'pmix_tool.h', 'pmix_version.h', 'uvpmix.h',
)
install_headers(
  named_headers, 'uvpmix/callbacks.h', 'uvpmix/helpers.h', 'uvpmix/macros.h', 'uvpmix/structs.h',
  subdir: 'uvpmix',
)
install_headers('pmix/src/include/pmix_frameworks.h', subdir: 'pmix/src/include')
