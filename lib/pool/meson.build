library_sources += files(
  'admission.c',
  'blocking.c',
  'credit.c',
  'entry.c',
  'life_cycle.c',
  'permits.c',
  'process.c',
  'scheduler_setup.c',
  'stall.c',
)
