test_sources += files('barrier.c', 'members.c', 'size.c')
