# A target is NAME.c, with its seeds in seeds/NAME/. One a line, sorted.
fuzz_targets = [
  'cpuset',
  'locality',
  'packed',
  'pmi',
  'pmi_mapping',
  'store_job',
  'store_records',
  'store_segment',
]

replay = static_library('replay', 'replay.c',
  dependencies: criterion.partial_dependency(compile_args: true),
)
foreach name : fuzz_targets
  test('seeds-' + name,
    executable(name + '-replay', name + '.c',
      link_whole: replay,
      dependencies: [internal_dep, criterion],
    ),
    args: '--tap=@0@/@1@.tap'.format(meson.current_build_dir(), name),
    env: {'SEEDS': meson.current_source_dir() / 'seeds' / name},
    suite: 'fuzz',
    timeout: 300,
  )
  if get_option('fuzz')
    executable(name + '-fuzzer', name + '.c',
      dependencies: internal_dep,
      link_args: '-fsanitize=fuzzer',
    )
  endif
endforeach
