library_sources += files(
  'cancel.c',
  'channel.c',
  'limiter.c',
  'limiter_entry.c',
  'group.c',
  'handle.c',
  'lineage.c',
  'poll.c',
  'semaphore.c',
  'spawn.c',
  'task.c',
  'wait.c',
)
