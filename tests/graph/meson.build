test_sources += files(
  'building.c',
  'outcomes.c',
  'picture.c',
  'properties.c',
  'ready_set.c',
  'running.c',
  'scratch.c',
)
