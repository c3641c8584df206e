library_sources += files(
  'stats.c',
  'status.c',
)
