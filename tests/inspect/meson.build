test_sources += files(
  'counters.c',
  'deadlock.c',
  'dump.c',
  'misuse.c',
)

subdir('programs')
