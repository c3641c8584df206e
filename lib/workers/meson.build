library_sources += files(
  'carry.c',
  'dispatch.c',
  'find.c',
  'roll.c',
  'run.c',
  'search.c',
  'sharing.c',
  'steal.c',
  'threads.c',
)
