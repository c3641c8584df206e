library_sources += files(
  'cancel.c',
  'group.c',
  'handle.c',
  'insider.c',
  'limiter.c',
  'limiter_entry.c',
  'lineage.c',
  'spawn.c',
  'task.c',
  'wait.c',
)
