test_sources += files(
  'affinity.c',
  'exit.c',
  'fork.c',
  'quiet.c',
  'signals.c',
  'stack.c',
  'threads.c',
)
test_link_args += '-Wl,--wrap=pthread_create'

subdir('programs')
