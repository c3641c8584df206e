library_sources += files('external.c', 'fork.c', 'join.c', 'theft.c', 'ticket_lock.c')
