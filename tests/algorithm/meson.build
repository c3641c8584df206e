test_sources += files('pipeline.c', 'reduce.c', 'scan.c', 'sort.c', 'stages.c', 'together.c')
