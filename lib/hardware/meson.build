library_sources += files(
  'cgroup.c',
  'cpu_mask.c',
  'discovery.c',
  'host.c',
  'placement.c',
  'plan.c',
  'quota.c',
  'settings.c',
  'shares.c',
  'steal_order.c',
  'text.c',
  'topology.c',
)
