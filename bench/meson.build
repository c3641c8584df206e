# The workloads, and weir's programs for them. bench/build links the peers to the same harness.

# Aligned, so that a figure does not move when unrelated code does.
bench_args = ['-falign-functions=64', '-falign-loops=32']
harness_include = include_directories('harness')
harness_needs = [threads_dep, cc.find_library('m', required: bench_option)]

harness = static_library(
  'harness',
  'harness/caches.c',
  'harness/boxes.c',
  'harness/branch_and_bound.c',
  'harness/command.c',
  'harness/factorisations.c',
  'harness/flood_fill.c',
  'harness/forks.c',
  'harness/graphs.c',
  'harness/increments.c',
  'harness/joins.c',
  'harness/loops.c',
  'harness/matmul.c',
  'harness/measure.c',
  'harness/replays.c',
  'harness/server.c',
  'harness/sort.c',
  'harness/stencil.c',
  'harness/stream.c',
  'harness/sums.c',
  'harness/sync.c',
  'harness/tasks.c',
  'harness/teams.c',
  'harness/traffic.c',
  'harness/uneven.c',
  'harness/uts.c',
  c_args: bench_args,
  dependencies: harness_needs,
  pic: true,
)

executable(
  'weir-clients',
  'clients/load.c',
  'clients/main.c',
  include_directories: harness_include,
  link_with: harness,
  dependencies: harness_needs,
)

programs = ['channel', 'deque', 'fib', 'fork', 'graph', 'join', 'loop', 'replay', 'server', 'sort']
foreach name : programs + ['stream', 'sync', 'task', 'team', 'worklist']
  executable(
    'weir-' + name,
    'weir' / name + '.c',
    c_args: bench_args,
    include_directories: harness_include,
    link_with: harness,
    dependencies: [name == 'deque' ? weir_internal_dep : weir_dep, harness_needs],
  )
endforeach

if add_languages('cpp', required: bench_option, native: false)
  executable(
    'weir-cpp',
    'weir/cpp.cpp',
    cpp_args: bench_args,
    include_directories: harness_include,
    link_with: harness,
    dependencies: [weir_dep, harness_needs],
    override_options: ['cpp_std=c++17'],
  )
endif
