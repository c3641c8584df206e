library_sources += files('depth_order.c', 'fork_queue.c', 'overflow.c', 'registry.c')
