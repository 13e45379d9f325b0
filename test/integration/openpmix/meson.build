# Ranks that speak OpenPMIx's wire through our codec, so the program has the library's objects.
port = executable('openpmix_port', 'port.c', 'raw_rank.c',
  link_with: support,
  link_args: ['-no-pie', '-Wl,--undefined=main'],
  c_args: test_defines,
  dependencies: [mock_host_dep, internal_dep, random_value_dep, criterion],
)
test('openpmix_port', port,
  args: '--tap=@0@/port.tap'.format(meson.current_build_dir()),
  suite: 'integration',
  timeout: 600,
)

# Ranks on OpenPMIx's own libraries. Only the server is ours, so they run under a sanitizer too.
every_call = executable('every_call', '../../consumers/programs/every_call.c',
  dependencies: pmix_dep,
)
test('openpmix_clients',
  executable('openpmix_clients', 'clients.c', dependencies: support_dep),
  args: ['--jobs=1', '--tap=@0@/clients.tap'.format(meson.current_build_dir())],
  depends: every_call,
  suite: 'integration',
  timeout: 600,
)
