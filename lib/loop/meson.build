library_sources += files(
  'loop.c',
  'loop_box.c',
  'loop_history.c',
  'loop_lane.c',
  'loop_outcome.c',
  'loop_plan.c',
  'loop_share.c',
  'loop_steal.c',
  'sweep.c',
)
