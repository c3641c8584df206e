library_sources += files(
  'attempt.c',
  'leaves.c',
  'pipeline.c',
  'pipeline_lane.c',
  'recruiter.c',
  'reduce.c',
  'scan.c',
  'sort.c',
  'sort_parallel.c',
  'sort_serial.c',
  'standby.c',
  'stream.c',
)
