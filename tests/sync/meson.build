test_sources += files('channel.c', 'descriptor.c', 'semaphore.c')
