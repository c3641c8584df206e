library_sources += files(
  'aside.c',
  'assignment.c',
  'carry.c',
  'crowding.c',
  'forks.c',
  'handover.c',
  'idle.c',
  'pin.c',
  'queues.c',
  'sharing.c',
  'threads.c',
  'waking.c',
)
