project(
  'weir',
  'c',
  version: '0.2.0',
  meson_version: '>=1.0.0',
  default_options: [
    'c_std=c11',
    'buildtype=release',
    'b_ndebug=if-release',
    'warning_level=3',
    'default_library=both',
  ],
)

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
hwloc_dep = dependency('hwloc', version: '>=2.5')

# A project that wraps weir wants the library alone.
tests_option = get_option('tests').disable_auto_if(meson.is_subproject())
bench_option = get_option('bench').disable_auto_if(meson.is_subproject())
examples_option = get_option('examples').disable_auto_if(meson.is_subproject())

public_include = include_directories('include')
install_subdir(
  'include',
  install_dir: get_option('includedir'),
  strip_directory: true,
  install_tag: 'devel',
)

subdir('lib')
subdir('packaging')
subdir('tools')
if examples_option.allowed()
  subdir('examples')
endif
if bench_option.allowed()
  subdir('bench')
endif
if tests_option.allowed()
  subdir('tests')
endif
