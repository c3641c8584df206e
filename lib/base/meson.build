library_sources += files(
  'block.c',
  'counters.c',
  'injector.c',
  'thread.c',
  'timers.c',
  'trace.c',
  'trace_settings.c',
)
