# How other build systems find an installed weir.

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
      'SOVERSION': soversion,
      'LIBDIR': get_option('prefix') / get_option('libdir'),
      'INCLUDEDIR': get_option('prefix') / get_option('includedir'),
    },
    install_dir: get_option('libdir') / 'cmake' / 'weir',
    install_tag: 'devel',
  )
endforeach
