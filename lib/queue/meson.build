library_sources += files('fork_queue.c', 'injector.c', 'registry.c', 'spill.c')
