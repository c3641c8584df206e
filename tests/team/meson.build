test_sources += files('barrier.c', 'exact.c', 'members.c', 'size.c')
