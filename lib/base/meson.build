library_sources += files(
  'block.c',
  'counters.c',
  'injector.c',
  'prober.c',
  'ration.c',
  'sample.c',
  'slab.c',
  'spill.c',
  'thread.c',
  'timers.c',
  'trace.c',
  'trace_settings.c',
)
