library_sources += files(
  'barrier.c',
  'draft.c',
  'event_count.c',
  'team.c',
)
