# The benchmark's programs. `run` compiles the MPI and PMI-2 ones itself, with each peer's compiler.
measure = static_library('measure', 'measure.c', dependencies: threads)

bench_programs = [
  executable('bench-host', 'host.c', 'describe.c', 'upcalls.c',
    link_with: measure, dependencies: [pmix_dep, threads]),
  executable('bench-client', 'client.c', 'calls.c',
    link_with: measure, dependencies: [pmix_dep, threads]),
  executable('bench-growth', 'growth.c', 'calls.c',
    link_with: measure, dependencies: [pmix_dep, threads]),
  executable('bench-keys', 'keys.c', 'calls.c',
    link_with: measure, dependencies: [pmix_dep, threads]),
  executable('bench-topology', 'topology.c', 'calls.c',
    link_with: measure, dependencies: [pmix_dep, threads, hwloc]),
  executable('bench-floor', 'floor.c', link_with: measure, dependencies: threads),
  executable('bench-blobs', 'blobs.c', link_with: measure, dependencies: internal_dep),
]
alias_target('bench-programs', bench_programs)

test('bench', find_program('test_bench.py'),
  env: {'BUILD_DIR': meson.project_build_root()},
  depends: [bench_programs, pmixrun],
  suite: 'bench',
  timeout: 300,
)
