library_sources += files(
  'channel.c',
  'condition.c',
  'mutex.c',
  'poll.c',
  'scratch.c',
  'select.c',
  'semaphore.c',
  'values.c',
  'wait.c',
  'wait_queue.c',
)
