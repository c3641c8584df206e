# tests/fuzz/run links these with libFuzzer. Here they only meet the warnings and the linter.
static_library(
  'fuzz-targets',
  files('membership.c', 'mountinfo.c', 'quota.c', 'settings.c'),
  dependencies: weir_internal_dep,
)
