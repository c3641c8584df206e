library_sources += files(
  'carry.c',
  'dispatch.c',
  'find.c',
  'freeze.c',
  'lend.c',
  'monitor.c',
  'run.c',
  'search.c',
  'setup.c',
  'sharing.c',
  'steal.c',
  'threads.c',
)
