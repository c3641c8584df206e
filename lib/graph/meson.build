library_sources += files(
  'crew.c',
  'graph.c',
  'graph_lane.c',
  'graph_plan.c',
  'graph_run.c',
)
