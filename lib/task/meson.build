library_sources += files(
  'cancel.c',
  'group.c',
  'handle.c',
  'spawn.c',
  'task_run.c',
)
