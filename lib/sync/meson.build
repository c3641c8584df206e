library_sources += files(
  'channel.c',
  'condition.c',
  'mutex.c',
  'poll.c',
  'select.c',
  'semaphore.c',
  'values.c',
  'wait.c',
  'wait_queue.c',
)
