library_sources += files(
  'concurrency_slots.c',
  'idle.c',
  'sleeper.c',
  'waking.c',
)
