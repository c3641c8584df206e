# The tests of weir.hpp. They always use the built-in runner, and one unit, which compile quickest.

cpp_tests = executable(
  'test-cpp',
  'both.cpp',
  'channel.cpp',
  'dependencies.cpp',
  'ending.cpp',
  'graph.cpp',
  'group.cpp',
  'joins.cpp',
  'lock.cpp',
  'loop.cpp',
  'pipeline.cpp',
  'pool.cpp',
  'reduce.cpp',
  'sharing.cpp',
  'sort.cpp',
  'support.cpp',
  'task.cpp',
  'team.cpp',
  link_whole: static_library(
    'cpp-runner',
    '../support/check.c',
    '../support/runner.c',
    '../support/sanitizers.c',
  ),
  link_args: '-Wl,--wrap=malloc,--wrap=calloc,--wrap=posix_memalign,--wrap=_Znwm',
  cpp_args: ['-g1', '-Wshadow', '-Wconversion', '-Wundef'],
  dependencies: weir_dep,
  override_options: cpp_options + ['unity=on', 'unity_size=100', 'optimization=0'],
)
test('cpp', cpp_tests, suite: 'unit', timeout: 600)
