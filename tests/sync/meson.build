test_sources += files(
  'channel.c',
  'connections.c',
  'descriptor.c',
  'mutex.c',
  'select.c',
  'semaphore.c',
  'values.c',
)
