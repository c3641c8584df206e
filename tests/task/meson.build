test_sources += files(
  'bad_input.c',
  'blocking.c',
  'cancel.c',
  'channel.c',
  'descriptor.c',
  'group.c',
  'limit.c',
  'memory.c',
  'outcome.c',
  'races.c',
  'semaphore.c',
  'sleep.c',
  'spawn.c',
  'waits.c',
)

full_size_program = executable(
  'full-size',
  'full_size.c',
  dependencies: [weir_internal_dep, test_support_dep],
  build_by_default: false,
)
test('full-size', full_size_program, suite: 'full-size', timeout: 300)
