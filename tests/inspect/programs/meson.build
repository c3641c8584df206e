# Whole programs, watched from outside. The suite `watched` needs jq, gdb and perf.

if meson.is_cross_build()
  subdir_done()
endif

watched_dep = declare_dependency(
  sources: files('../../support/check.c', '../../support/sanitizers.c'),
  include_directories: [public_include, include_directories('../../support')],
  link_with: weir_static,
  dependencies: library_dependencies,
)

traced = executable('traced', 'traced.c', dependencies: watched_dep)
test('trace', files('trace.sh'), args: traced, suite: 'watched', timeout: 120)
if is_variable('gzip_example')
  test('trace-gzip', files('gzip.sh'), args: gzip_example, suite: 'watched', timeout: 120)
endif

# A sanitizer works neither under a debugger nor in a privileged program.
if get_option('b_sanitize') == 'none'
  test('trace-privileged', files('privileged.sh'), args: traced, suite: 'watched', timeout: 120)
endif
if get_option('b_sanitize') == 'none' and platform == 'linux'
  nested = executable('nested', 'nested.c', dependencies: watched_dep)
  foreach tool : ['gdb', 'gcore', 'perf']
    test(tool, files('backtrace.sh'), args: [tool, nested], suite: 'watched', timeout: 120)
  endforeach
endif
