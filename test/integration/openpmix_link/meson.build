# Our ranks under servers on OpenPMIx. Only the ranks are ours, so they run under a sanitizer too.
openpmix_link_ranks = files('ranks.c')
test('openpmix_link_servers',
  executable('servers', 'servers.c', openpmix_link_ranks, dependencies: support_dep),
  args: '--tap=@0@/servers.tap'.format(meson.current_build_dir()),
  suite: 'integration',
  timeout: 600,
)

# A server that speaks through our codec, so the program has the library's objects.
test('openpmix_link_bad_server',
  executable('bad_server', 'bad_server.c', 'fake_server.c',
    link_with: support,
    link_args: ['-no-pie', '-Wl,--undefined=main'],
    c_args: test_defines,
    dependencies: [mock_host_dep, internal_dep, random_value_dep, criterion],
  ),
  args: '--tap=@0@/bad_server.tap'.format(meson.current_build_dir()),
  suite: 'integration',
  timeout: 600,
)
