executable(
  'scale',
  files('figures.c', 'graph_shapes.c', 'main.c', 'real_host.c', 'shapes.c'),
  include_directories: '..',
  link_whole: static_library('scale-support', '../../support/sanitizers.c'),
  dependencies: weir_internal_dep,
)

# tools/scale links these with a copy of the library. Here they only meet the warnings and the linter.
static_library(
  'scale-model',
  files('caches.c', 'kernel.c', 'model_host.c', 'threads.c'),
  c_args: ['-DWEIR_ATOMICS_HEADER="simulator/atomics.h"', '-DSIMULATOR_HAS_PRICES'],
  include_directories: ['..', public_include, internal_include],
)
