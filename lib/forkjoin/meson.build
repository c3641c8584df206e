library_sources += files(
  'board.c',
  'deferral.c',
  'domain.c',
  'external.c',
  'fork.c',
  'fork_queue.c',
  'helper_set.c',
  'join.c',
  'registry.c',
  'theft.c',
  'ticket_lock.c',
)
