library_sources += files(
  'cancel.c',
  'channel.c',
  'gate.c',
  'gate_entry.c',
  'group.c',
  'handle.c',
  'lineage.c',
  'poll.c',
  'semaphore.c',
  'spawn.c',
  'task.c',
  'wait.c',
)
