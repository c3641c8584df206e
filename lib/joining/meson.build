library_sources += files('guest.c', 'joining.c', 'members.c')
