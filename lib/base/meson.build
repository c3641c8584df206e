library_sources += files(
  'block.c',
  'counters.c',
  'farewell.c',
  'prober.c',
  'ration.c',
  'sample.c',
  'slab.c',
  'spinner.c',
  'thread.c',
  'timers.c',
  'trace.c',
  'trace_settings.c',
)
