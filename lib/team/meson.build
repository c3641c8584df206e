library_sources += files(
  'barrier.c',
  'event_count.c',
  'team.c',
)
