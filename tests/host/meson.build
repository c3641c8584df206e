test_sources += files(
  'affinity.c',
  'children.c',
  'descriptors.c',
  'exit.c',
  'float_mode.c',
  'fork.c',
  'quiet.c',
  'service.c',
  'signals.c',
  'stack.c',
  'thread_state.c',
  'threads.c',
)
test_link_args += '-Wl,--wrap=pthread_create,--wrap=poll'

subdir('programs')
