library_sources += files(
  'blockers.c',
  'census.c',
  'dump.c',
  'picture.c',
  'stats.c',
  'status.c',
  'timeline.c',
  'words.c',
)
