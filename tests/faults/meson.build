test_sources += files(
  'graph_scenarios.c',
  'in_turn.c',
  'limits.c',
  'refusals.c',
  'scenarios.c',
  'shortage.c',
  'sync_scenarios.c',
  'trial.c',
)

# shortage.c stands between the library and these.
foreach name : [
  'aligned_alloc',
  'calloc',
  'epoll_create1',
  'epoll_ctl',
  'eventfd',
  'hwloc_topology_init',
  'madvise',
  'malloc',
  'mmap64',
  'mprotect',
  'munmap',
  'open64',
  'pipe2',
  'pthread_create',
  'pthread_join',
  'pthread_tryjoin_np',
  'realloc',
  'sched_getaffinity',
  'sched_setaffinity',
  'strdup',
  'syscall',
]
  test_link_args += '-Wl,--wrap=' + name
endforeach

# TSan's runtime is linked in, and makes these calls itself.
if get_option('b_sanitize') != 'thread'
  test_args += '-DSHORT_OF_THREAD_KEYS'
  test_link_args += '-Wl,--wrap=pthread_key_create,--wrap=pthread_setspecific'
endif
