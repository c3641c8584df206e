# A user's Meson project. `tools/check wrap` copies it out and adds the README's program.
project('consumer', 'c')

executable('program', 'program.c', dependencies: dependency('weir', version: '>=0.1'))
