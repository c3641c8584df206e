test_sources += files('pipeline.c', 'reduce.c', 'scan.c', 'sort.c', 'sort_by_key.c', 'stages.c', 'together.c')
