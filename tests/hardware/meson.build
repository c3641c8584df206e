test_sources += files(
  'cgroup_test.c',
  'discovery_test.c',
  'fake_system.c',
  'file_tree.c',
  'machines.c',
  'placement_test.c',
  'plan_test.c',
  'property_test.c',
  'settings_test.c',
  'steal_order_test.c',
)

# fake_system.c stands between the library and these.
foreach name : [
  'access',
  'calloc',
  'hwloc_topology_init',
  'malloc',
  'open',
  'open64',
  'prctl',
  'sched_getaffinity',
  'sched_setaffinity',
]
  test_link_args += '-Wl,--wrap=' + name
endforeach
