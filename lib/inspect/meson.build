library_sources += files(
  'blockers.c',
  'dump.c',
  'picture.c',
  'stats.c',
  'status.c',
  'timeline.c',
  'words.c',
)
