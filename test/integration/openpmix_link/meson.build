# Our ranks under servers on OpenPMIx. Only the ranks are ours, so they run under a sanitizer too.
openpmix_link_ranks = files('ranks.c')
test('openpmix_link_servers',
  executable('servers', 'servers.c', openpmix_link_ranks, dependencies: support_dep),
  args: '--tap=@0@/servers.tap'.format(meson.current_build_dir()),
  suite: 'integration',
  timeout: 600,
)
