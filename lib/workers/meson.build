library_sources += files(
  'aside.c',
  'carry.c',
  'dispatch.c',
  'find.c',
  'queues.c',
  'roll.c',
  'run.c',
  'search.c',
  'sharing.c',
  'steal.c',
  'threads.c',
)
