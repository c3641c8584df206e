library_sources += files(
  'domain.c',
  'external.c',
  'fork.c',
  'fork_queue.c',
  'join.c',
  'registry.c',
  'theft.c',
  'ticket_lock.c',
)
