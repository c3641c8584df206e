project(
  'weir',
  'c',
  version: '0.3.0',
  meson_version: '>=1.0.0',
  default_options: [
    'c_std=c11',
    'buildtype=release',
    'b_ndebug=if-release',
    'warning_level=3',
    'default_library=both',
  ],
)

# The soname's number, and the first release that had it. Both change only when the interface breaks.
abi_number = '1'
abi_since = '0.3'

cc = meson.get_compiler('c')
add_project_arguments(
  '-D_GNU_SOURCE',
  '-Wformat=2',
  '-Wmissing-prototypes',
  '-Wold-style-definition',
  '-Wpointer-arith',
  '-Wshadow',
  '-Wstrict-prototypes',
  '-Wundef',
  '-Wvla',
  '-Wwrite-strings',
  language: 'c',
)

threads_dep = dependency('threads')
hwloc_dep = dependency(
  'hwloc',
  version: '>=2.5',
  required: get_option('hwloc'),
  not_found_message: 'To build without hwloc, and never pin, pass -Dhwloc=disabled.',
)

# A project that wraps weir wants the library alone.
tests_option = get_option('tests').disable_auto_if(meson.is_subproject())
tests_option = tests_option.require(hwloc_dep.found(), error_message: 'the tests need hwloc')
bench_option = get_option('bench').disable_auto_if(meson.is_subproject())
examples_option = get_option('examples').disable_auto_if(meson.is_subproject())
installs = get_option('install').disable_auto_if(meson.is_subproject()).allowed()

public_include = include_directories('include')

subdir('lib')
if installs
  subdir('packaging')
endif
if hwloc_dep.found() and (installs or tests_option.allowed())
  subdir('tools')
endif
if examples_option.allowed()
  subdir('examples')
endif
if bench_option.allowed()
  subdir('bench')
endif
if tests_option.allowed()
  subdir('tests')
endif
