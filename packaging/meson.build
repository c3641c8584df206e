# How other build systems find an installed weir.

import('pkgconfig').generate(
  weir_shared,
  requires_private: hwloc_dep,
  libraries_private: threads_dep,
  description: 'A work-stealing thread-pool runtime for C',
)
