# Example programs. Each has its test in the suite `examples`.

zlib_dep = dependency('zlib', required: examples_option)
if zlib_dep.found()
  gzip_example = executable('gzip', 'gzip.c', dependencies: [weir_dep, zlib_dep])
  test('gzip', files('../tests/examples/gzip.sh'), args: gzip_example, suite: 'examples', timeout: 120)
endif
