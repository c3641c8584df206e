# How other build systems find an installed weir.

install_subdir(
  '../include',
  install_dir: get_option('includedir'),
  strip_directory: true,
  install_tag: 'devel',
)

meson.add_dist_script('add-one-file')

import('pkgconfig').generate(
  weir_shared,
  libraries_private: library_dependencies,
  description: 'A work-stealing thread-pool runtime for C',
)

# Filled in here, since Meson's cmake module would make CMake a build dependency.
foreach name : ['weir-config.cmake', 'weir-config-version.cmake']
  configure_file(
    input: name + '.in',
    output: name,
    format: 'cmake@',
    configuration: {
      'VERSION': meson.project_version(),
      'ABI_NUMBER': abi_number,
      'ABI_SINCE': abi_since,
      'POINTER_SIZE': cc.sizeof('void *'),
      'NEEDS_HWLOC': hwloc_dep.found().to_string(),
      'LIBDIR': get_option('prefix') / get_option('libdir'),
      'INCLUDEDIR': get_option('prefix') / get_option('includedir'),
    },
    install_dir: get_option('libdir') / 'cmake' / 'weir',
    install_tag: 'devel',
  )
endforeach
