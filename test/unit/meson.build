# One program for each NAME.c, with the library's hidden names in reach. One a line, sorted.
unit_tests = [
  'basis',
  'blob',
  'buf',
  'collective',
  'connection',
  'fence_history',
  'invitation',
  'link',
  'loopback',
  'openpmix_captures',
  'openpmix_codec',
  'openpmix_data',
  'openpmix_hello',
  'openpmix_messages',
  'messages',
  'pending_get',
  'pmi',
  'proc_list',
  'progress',
  'server',
  'siphash',
  'store_job',
  'store_kv',
  'store_layout',
  'store_maps',
  'store_shapes',
  'topology',
  'types_buffer',
  'types_encoding',
  'types_helpers',
]

foreach name : unit_tests
  test(name,
    executable(name, name + '.c',
      c_args: test_defines,
      dependencies: [mock_host_dep, internal_dep, allocation_dep, random_value_dep, criterion],
    ),
    args: '--tap=@0@/@1@.tap'.format(meson.current_build_dir(), name),
    suite: 'unit',
    timeout: 300,
  )
endforeach

subdir('pmixrun')
