library_sources += files(
  'ceilings.c',
  'cgroup.c',
  'cpu_mask.c',
  'host.c',
  'openmp.c',
  'placement.c',
  'plan.c',
  'quota.c',
  'service.c',
  'settings.c',
  'shares.c',
  'steal_order.c',
  'text.c',
  'topology.c',
)

if hwloc_dep.found()
  library_sources += files('discovery_hwloc.c', 'host_hwloc.c', 'kinds_hwloc.c')
else
  library_sources += files('host_blind.c')
endif
