library_sources += files(
  'freeze.c',
  'lend.c',
  'monitor.c',
)
