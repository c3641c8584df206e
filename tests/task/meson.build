test_sources += files(
  'adjust.c',
  'bad_input.c',
  'blocking.c',
  'cancel.c',
  'dependency.c',
  'group.c',
  'group_trees.c',
  'insider.c',
  'limit.c',
  'memory.c',
  'outcome.c',
  'races.c',
  'random_graphs.c',
  'sleep.c',
  'spawn.c',
  'triage.c',
  'urgency.c',
  'waits.c',
  'windows.c',
)

# `tools/check full-size` runs it.
executable(
  'full-size',
  'full_size.c',
  dependencies: [weir_internal_dep, test_support_dep],
  build_by_default: false,
)
