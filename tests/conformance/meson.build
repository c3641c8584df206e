# weir's side of tools/conformance. It needs no .NET, and judges nothing by itself.
executable(
  'conformance-weir',
  files(
    '../support/check.c',
    'weir/collections.c',
    'weir/exits.c',
    'weir/locals.c',
    'weir/main.c',
    'weir/observe.c',
    'weir/ranges.c',
    'weir/waiting.c',
  ),
  include_directories: include_directories('../support'),
  dependencies: weir_dep,
)
