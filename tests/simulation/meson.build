executable(
  'soak',
  files(
    'program/generate.c',
    'program/main.c',
    'program/print.c',
    'program/run_algorithms.c',
    'program/run_bounds.c',
    'program/run_channels.c',
    'program/run_dependencies.c',
    'program/run_graph.c',
    'program/run_locks.c',
    'program/run_loop.c',
    'program/run_meeting.c',
    'program/run_node.c',
    'program/run_parting.c',
    'program/run_program.c',
    'program/run_tasks.c',
    'program/run_team.c',
    'program/run_tenancy.c',
    'program/run_timeliness.c',
    'program/run_wavefront.c',
    'real_host.c',
  ),
  link_whole: static_library('soak-support', '../support/sanitizers.c'),
  dependencies: weir_dep,
)

# build.sh links these with a copy of the library. Here they only meet the warnings and the linter.
static_library(
  'simulator',
  files(
    'simulator/cpus.c',
    'simulator/events.c',
    'simulator/heap.c',
    'simulator/host.c',
    'simulator/placement.c',
    'simulator/platform.c',
    'simulator/stacks.c',
    'simulator/threads.c',
  ),
  c_args: '-DWEIR_ATOMICS_HEADER="simulator/atomics.h"',
  include_directories: [public_include, internal_include],
)

subdir('scale')
