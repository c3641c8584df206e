library_sources += files(
  'cancel.c',
  'census.c',
  'exit.c',
  'group.c',
  'group_create.c',
  'handle.c',
  'spawn.c',
  'task_run.c',
  'triage.c',
)
