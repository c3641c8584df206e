library_sources += files(
  'channel.c',
  'poll.c',
  'semaphore.c',
)
