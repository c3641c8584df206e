library_sources += files(
  'admission.c',
  'blocking.c',
  'entry.c',
  'life_cycle.c',
  'overdraft.c',
  'permits.c',
  'process.c',
  'scheduler_setup.c',
  'triage_due.c',
)
