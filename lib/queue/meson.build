library_sources += files('fork_queue.c', 'overflow.c', 'registry.c')
