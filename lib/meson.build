# Builds the library as a single unit, so that calls inline across layers, and packs that unit
# three ways: with its internals showing, as a static library and as a shared one.

# Every lib/*/*.c is a source, which is all that CMakeLists.txt and tools/amalgamate know. A name that
# ends in _linux, _posix, _hwloc or _blind is for that back end, or for a build with or without hwloc.
library_sources = []
library_args = [
  '-DWEIR_VERSION="@0@"'.format(meson.project_version()),
  '-fno-semantic-interposition',
  '-ffunction-sections', # so that --gc-sections can drop what a program does not call
  '-fdata-sections',
  '-fno-lto', # objcopy cannot localise symbols in compiler bytecode
]
library_dependencies = [threads_dep, hwloc_dep]
internal_include = include_directories('.')

subdir('platform')
subdir('hardware')
subdir('base')
subdir('queue')
subdir('wait')
subdir('workers')
subdir('forkjoin')
subdir('helpers')
subdir('search')
subdir('joining')
subdir('monitor')
subdir('pool')
subdir('pending')
subdir('task')
subdir('sync')
subdir('loop')
subdir('graph')
subdir('team')
subdir('algorithm')
subdir('inspect')

unit = {
  'dependencies': library_dependencies,
  'include_directories': [public_include, internal_include],
  'gnu_symbol_visibility': 'hidden',
  'pic': true,
  'override_options': ['unity=on', 'unity_size=1000', 'b_lto=false'],
  'build_by_default': false,
}
weir_internal = static_library(
  'weir-internal',
  library_sources,
  c_args: library_args + '-DWEIR_SHARED',
  kwargs: unit,
)
# The archive may become part of a plugin, which needs a slower model of thread-locals. A sanitized
# build is only for tests, and saves the second compilation.
archive_unit = weir_internal
if get_option('b_staticpic') and get_option('b_sanitize') == 'none'
  archive_unit = static_library('weir-unit', library_sources, c_args: library_args, kwargs: unit)
endif

weir_shared = shared_library(
  'weir',
  link_whole: weir_internal,
  link_args: '-Wl,-z,nodelete', # workers may outlive dlclose
  dependencies: library_dependencies,
  soversion: abi_number,
  build_by_default: installs,
  install: installs,
)

# Visibility means nothing to a static link, so internal names could clash with a user's.
# Merge the objects first: once local, a name can be reached only from its own object.
merged_object = custom_target(
  input: archive_unit,
  output: 'weir-merged.o',
  command: [cc.cmd_array(), '-r', '-nostdlib', '-Wl,--whole-archive', '@INPUT@', '-o', '@OUTPUT@'],
)
localised_object = custom_target(
  input: merged_object,
  output: 'weir.o',
  command: [find_program('objcopy'), '--localize-hidden', '@INPUT@', '@OUTPUT@'],
)
weir_static = custom_target(
  input: localised_object,
  output: 'libweir.a',
  command: [find_program('ar'), 'rcsD', '@OUTPUT@', '@INPUT@'],
  install: installs,
  install_dir: get_option('libdir'),
  install_tag: 'devel',
)

links_shared = get_option('default_library') == 'shared'
weir_dep = declare_dependency(
  link_with: links_shared ? weir_shared : weir_static,
  compile_args: links_shared ? ['-DWEIR_SHARED'] : [],
  include_directories: public_include,
  dependencies: library_dependencies,
)
meson.override_dependency('weir', weir_dep)

# For tests and tools that include "layer/file.h".
weir_internal_dep = declare_dependency(
  link_with: weir_internal,
  compile_args: library_args,
  include_directories: [public_include, internal_include],
  dependencies: library_dependencies,
)
