library_sources += files('dispatch.c', 'find.c', 'run.c', 'search.c', 'steal.c')
