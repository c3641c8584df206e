library_sources += files('dispatch.c', 'find.c', 'gathering.c', 'run.c', 'search.c', 'steal.c')
