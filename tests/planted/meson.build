# These tests must fail, so they are in no suite. `tools/check planted` runs them.
executable(
  'planted',
  'planted.c',
  dependencies: [weir_internal_dep, test_support_dep],
  build_by_default: false,
)
