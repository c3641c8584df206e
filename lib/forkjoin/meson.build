library_sources += files('domain.c', 'external.c', 'fork.c', 'join.c', 'theft.c', 'ticket_lock.c')
