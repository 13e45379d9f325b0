# Our ranks under launchers that offer only PMI-1. Only the ranks are ours, so they run under a
# sanitizer too.
test('pmi_link',
  executable('launchers', 'launchers.c', 'bad_launcher.c', openpmix_link_ranks,
    dependencies: support_dep,
  ),
  args: '--tap=@0@/launchers.tap'.format(meson.current_build_dir()),
  suite: 'integration',
  timeout: 600,
)
