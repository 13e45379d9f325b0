# A target is NAME.c, with its seeds in seeds/NAME/. One a line, sorted.
fuzz_targets = [
  'blobs',
  'cpuset',
  'frames',
  'locality',
  'neighbour',
  'openpmix',
  'openpmix_link',
  'openpmix_port',
  'packed',
  'pmi',
  'pmi_mapping',
  'pmi_replies',
  'rendezvous',
  'replies',
  'requests',
  'store_job',
  'store_records',
  'store_segment',
]

fuzz_helpers = {'openpmix_link': files('../integration/openpmix_link/fake_server.c')}

replay = static_library('replay', 'replay.c',
  dependencies: criterion.partial_dependency(compile_args: true),
)
foreach name : fuzz_targets
  test('seeds-' + name,
    executable(name + '-replay', name + '.c', fuzz_helpers.get(name, []),
      link_whole: replay,
      dependencies: [mock_host_dep, internal_dep, criterion],
    ),
    args: '--tap=@0@/@1@.tap'.format(meson.current_build_dir(), name),
    env: {'SEEDS': meson.current_source_dir() / 'seeds' / name},
    suite: 'fuzz',
    timeout: 300,
  )
  if get_option('fuzz')
    executable(name + '-fuzzer', name + '.c', fuzz_helpers.get(name, []),
      dependencies: [mock_host_dep, internal_dep],
      link_args: '-fsanitize=fuzzer',
    )
  endif
endforeach
