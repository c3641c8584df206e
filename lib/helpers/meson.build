library_sources += files('board.c', 'deferral.c', 'helper_set.c', 'roll.c')
