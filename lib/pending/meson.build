library_sources += files(
  'admit.c',
  'insider.c',
  'limiter.c',
  'limiter_entry.c',
  'limiter_start.c',
  'lineage.c',
  'node.c',
  'use_table.c',
  'window.c',
)
