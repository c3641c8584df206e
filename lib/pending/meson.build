library_sources += files(
  'admit.c',
  'insider.c',
  'limiter.c',
  'limiter_entry.c',
  'lineage.c',
  'node.c',
  'use_table.c',
  'window.c',
)
