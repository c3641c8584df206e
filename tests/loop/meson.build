test_sources += files(
  'balance.c',
  'callbacks.c',
  'callers.c',
  'cancellation.c',
  'exits.c',
  'failures.c',
  'forecast.c',
  'limits.c',
  'probe.c',
  'properties.c',
  'ranges.c',
)
