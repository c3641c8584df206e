library_sources += files(
  'loop.c',
  'loop_box.c',
  'loop_history.c',
  'loop_lane.c',
  'loop_outcome.c',
  'loop_share.c',
)
