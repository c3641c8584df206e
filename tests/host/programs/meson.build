# Whole programs that meet the library as it is shipped.

program_checks = declare_dependency(
  sources: files('../../support/check.c'),
  include_directories: [public_include, include_directories('../../support')],
  dependencies: threads_dep,
)

test(
  'unload',
  executable('unload', 'unload.c', dependencies: [program_checks, dependency('dl')]),
  args: weir_shared,
  suite: 'unit',
)

if get_option('b_sanitize') != 'none' or meson.is_cross_build()
  subdir_done()
endif

test(
  'thread-locals',
  executable('thread-locals', 'thread_locals.c', link_with: weir_shared, dependencies: program_checks),
  suite: 'unit',
)

load = executable(
  'load',
  'load.c',
  link_with: weir_shared,
  dependencies: [program_checks, dependency('dl')],
  export_dynamic: true,
)

host_build = {'dependencies': [program_checks, dependency('dl')], 'export_dynamic': true}
plugin_build = {'include_directories': [public_include, include_directories('../../support')]}
if get_option('b_staticpic')
  test(
    'static-plugin',
    executable('plugin-host', 'plugin_host.c', kwargs: host_build),
    args: shared_module(
      'static-plugin',
      'plugin.c',
      link_with: weir_static,
      dependencies: library_dependencies,
      kwargs: plugin_build,
    ),
    suite: 'unit',
  )
endif
test(
  'plugin-constructor',
  executable(
    'weir-host',
    'plugin_host.c',
    c_args: '-DLINKS_WEIR',
    link_with: weir_shared,
    kwargs: host_build,
  ),
  args: shared_module('plugin', 'plugin.c', link_with: weir_shared, kwargs: plugin_build),
  suite: 'unit',
)
test(
  'libomp',
  executable(
    'libomp',
    'libomp.c',
    link_args: '-Wl,--wrap=sysconf',
    dependencies: [program_checks, weir_internal_dep, dependency('dl')],
  ),
  suite: 'unit',
)

if has_cpp
  exceptions_plugin = shared_module(
    'exceptions',
    'exceptions.cpp',
    include_directories: public_include,
    link_with: weir_shared,
    override_options: cpp_options + ['optimization=1'],
  )
  test('exceptions', load, args: exceptions_plugin, suite: 'unit', timeout: 120)
endif

openmp_dep = dependency('openmp', language: 'c', required: false)
if openmp_dep.found()
  openmp_build = {'link_with': weir_shared, 'dependencies': [program_checks, openmp_dep]}
  # libgomp's threads outlive a dlclose, so no plugin that has begun a region may be unloaded.
  openmp_plugin = shared_module(
    'openmp-plugin',
    'openmp.c',
    link_args: '-Wl,-z,nodelete',
    kwargs: openmp_build,
  )
  foreach name, command : {
    'openmp': [executable('openmp', 'openmp.c', kwargs: openmp_build)],
    'openmp-plugin': [load, openmp_plugin],
  }
    test(name, find_program('openmp.sh'), args: [weir_info, command], suite: 'unit', timeout: 120)
  endforeach
endif

foreach sanitizer : ['address', 'thread']
  flag = '-fsanitize=' + sanitizer
  if cc.has_link_argument(flag)
    sanitized_program = executable(
      'sanitized-' + sanitizer,
      'sanitized.c',
      c_args: [flag, '-g'],
      link_args: flag,
      link_with: weir_shared,
      dependencies: program_checks,
    )
    test(
      'sanitized-' + sanitizer,
      find_program('sanitized.sh'),
      args: [sanitizer, sanitized_program],
      suite: 'unit',
      timeout: 60,
    )
  endif
endforeach

if host_machine.cpu_family() == 'x86_64'
  test(
    'notes',
    find_program('notes.sh'),
    args: [weir_static, weir_shared, cc.cmd_array()],
    suite: 'unit',
  )
endif
