library_sources += files(
  'admission.c',
  'balance.c',
  'blocking.c',
  'credit.c',
  'find.c',
  'permits.c',
  'pool.c',
  'process.c',
  'search.c',
  'steal.c',
  'worker.c',
)
