# The benchmark's programs. `run` compiles the MPI and PMI-2 ones itself, with each peer's compiler.
measure = static_library('measure', 'measure.c', dependencies: threads)

bench_programs = [
  executable('bench-host', 'host.c', 'describe.c', 'upcalls.c',
    link_with: measure, dependencies: [pmix_dep, threads]),
  executable('bench-client', 'client.c', 'calls.c',
    link_with: measure, dependencies: [pmix_dep, threads]),
  executable('bench-floor', 'floor.c', link_with: measure, dependencies: threads),
]

test('bench', find_program('test_bench.py'),
  env: {'BUILD_DIR': meson.project_build_root()},
  depends: bench_programs,
  timeout: 300,
)
