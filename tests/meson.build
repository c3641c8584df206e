# One test program for each area. An area's meson.build adds to test_sources and, if it needs
# to, to test_args, test_link_args, test_dependencies and test_depends (targets that it runs).

test_runner = get_option('test_runner')
if test_runner == 'auto'
  # Criterion 2.4 crashes under TSan.
  needs_builtin = get_option('b_sanitize') == 'thread' or meson.is_cross_build()
  test_runner = needs_builtin ? 'builtin' : 'criterion'
endif

has_cpp = not meson.is_cross_build() and add_languages('cpp', required: tests_option, native: false)
cpp_options = ['cpp_std=c++17']

support_sources = files('support/check.c', 'support/sanitizers.c')
support_args = []
support_dependencies = [cc.find_library('m')]
if test_runner == 'criterion'
  criterion_dep = dependency('criterion', required: tests_option)
  if not criterion_dep.found()
    subdir_done()
  endif
  support_args += '-DTEST_WITH_CRITERION'
  support_dependencies += criterion_dep
else
  support_sources += files('support/runner.c')
endif

test_support_dep = declare_dependency(
  link_whole: static_library('test-support', support_sources),
  compile_args: support_args,
  include_directories: include_directories('.', 'support'),
  dependencies: support_dependencies,
)

foreach area : ['hardware', 'scheduler', 'task', 'sync', 'loop', 'graph', 'team', 'algorithm', 'inspect', 'host', 'faults']
  test_sources = []
  test_args = ['-DTEST_SOURCE_DIR="@0@"'.format(meson.current_source_dir() / area)]
  test_link_args = []
  test_dependencies = [weir_internal_dep, test_support_dep]
  test_depends = []
  subdir(area)
  if test_sources.length() > 0
    area_program = executable(
      'test-' + area,
      test_sources,
      c_args: test_args,
      link_args: test_link_args,
      dependencies: test_dependencies,
    )
    test(area, area_program, suite: 'unit', depends: test_depends, timeout: 600)
  endif
endforeach

if has_cpp and get_option('hpp_tests')
  subdir('cpp')
endif
subdir('fuzz')
subdir('planted')
subdir('simulation')
subdir('conformance')
