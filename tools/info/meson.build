weir_info = executable(
  'weir-info',
  files('arguments.c', 'json.c', 'machine.c', 'main.c', 'table.c'),
  dependencies: weir_internal_dep,
  install: installs,
)
