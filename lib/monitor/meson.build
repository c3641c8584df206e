library_sources += files('freeze.c', 'monitor.c', 'oversight.c')
