library_sources += files(
  'aside.c',
  'carry.c',
  'concurrency_slots.c',
  'idle.c',
  'queues.c',
  'sharing.c',
  'sleeper.c',
  'threads.c',
  'waking.c',
)
