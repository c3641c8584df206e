# Example programs. Each has its test in the suite `examples`.

zlib_dep = dependency('zlib', required: examples_option)
if zlib_dep.found()
  gzip_example = executable('gzip', 'gzip.c', dependencies: [weir_dep, zlib_dep])
  test(
    'gzip',
    files('../tests/examples/gzip.sh'),
    args: gzip_example.full_path(),
    depends: gzip_example,
    suite: 'examples',
    timeout: 120,
  )
endif

math_dep = cc.find_library('m')
curl_dep = dependency('libcurl', version: '>=7.88', required: examples_option)
crypto_dep = dependency('libcrypto', required: examples_option)
fftw_deps = [
  dependency('fftw3', version: '>=3.3.9', required: examples_option),
  cc.find_library('fftw3_threads', required: examples_option),
]
lapack_deps = [
  dependency('blas', include_type: 'system', required: examples_option),
  dependency('lapack', include_type: 'system', required: examples_option),
]
mpi_dep = dependency('ompi-c', include_type: 'system', required: examples_option)

# For each tests/examples/test_NAME.py: the programs that it tests, and the tools that it needs.
example_tests = {}

short_examples = {}
foreach name : ['governor', 'spawn_join', 'task_pool', 'bounded_all']
  short_examples += {name.to_upper(): executable(name, name + '.c', dependencies: weir_dep)}
endforeach
example_tests += {'governing': [short_examples, []]}

program = executable(
  'runner',
  'runner.c',
  files('runner/command.c', 'runner/rules.c'),
  dependencies: weir_dep,
)
example_tests += {'runner': [{'EXAMPLE': program}, ['make']]}

programs = {
  'EXAMPLE': executable('frame', 'frame.c', dependencies: weir_dep),
  'ODD_NAMES': executable('odd-names', '../tests/examples/odd_names.c', dependencies: weir_dep),
}
example_tests += {'frame': [programs, ['dot']]}

if curl_dep.found()
  fetch_objects = static_library(
    'fetch',
    'fetch.c',
    files('fetch/client.c', 'fetch/lines.c', 'fetch/names.c'),
    files('fetch/report.c', 'fetch/request.c', 'fetch/settings.c'),
    dependencies: [weir_dep, curl_dep],
  )
  fetch_dep = declare_dependency(link_whole: fetch_objects, dependencies: [weir_dep, curl_dep])
  programs = {
    'EXAMPLE': executable('fetch', dependencies: fetch_dep),
    'MOCK_DNS': executable(
      'fetch-mock-dns',
      '../tests/examples/mock_resolver.c',
      dependencies: fetch_dep,
      export_dynamic: true,
    ),
  }
  example_tests += {'fetch': [programs, ['nginx', 'strace']]}
endif
if crypto_dep.found()
  program = executable('hash_tree', 'hash_tree.c', dependencies: [weir_dep, crypto_dep])
  example_tests += {'hash_tree': [{'EXAMPLE': program}, ['strace']]}
endif
if fftw_deps[0].found() and fftw_deps[1].found()
  program = executable('fftw', 'fftw.c', dependencies: [weir_dep, fftw_deps, math_dep])
  example_tests += {'fftw': [{'EXAMPLE': program}, []]}
endif
if lapack_deps[0].found() and lapack_deps[1].found()
  program = executable('cholesky', 'cholesky.c', dependencies: [weir_dep, lapack_deps, math_dep])
  example_tests += {'cholesky': [{'EXAMPLE': program}, []]}
endif
if mpi_dep.found()
  program = executable('mpi', 'mpi.c', dependencies: [weir_dep, mpi_dep])
  example_tests += {'mpi': [{'EXAMPLE': program}, ['mpirun']]}
endif

# With examples=enabled, a missing tool fails its test. With auto, that test is left out.
python = find_program('python3', version: '>=3.11', required: examples_option)
foreach name, needs : example_tests
  has_tools = true
  foreach tool : needs[1]
    has_tools = has_tools and (examples_option.enabled() or find_program(tool, required: false).found())
  endforeach
  variables = {}
  programs = []
  foreach variable, program : needs[0]
    variables += {variable: program.full_path()}
    programs += program
  endforeach
  if python.found() and has_tools
    test(
      name,
      python,
      args: ['-B', '-m', 'unittest', 'test_' + name],
      workdir: meson.project_source_root() / 'tests/examples',
      env: variables,
      depends: programs,
      suite: 'examples',
      timeout: 300,
    )
  endif
endforeach
