# A user's Meson project. `tools/check wrap` copies it out and adds the README's program.
project('consumer', 'c', 'cpp', default_options: ['cpp_std=c++17'])

executable('program', 'program.c', dependencies: dependency('weir', version: '>=0.3'))
executable('program-cpp', 'program.cpp', dependencies: dependency('weir'))
executable('waits', 'waits.c', dependencies: dependency('weir'), install: true)
