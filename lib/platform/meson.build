platform = get_option('platform')

library_sources += files(
  'barrier.c',
  'clock.c',
  'coroutine.c',
  'cxx_runtime.c',
  'environment.c',
  'futex_@0@.c'.format(platform),
  'loader.c',
  'lock.c',
  'os_thread.c',
  'pages.c',
  'parker.c',
  'poller_@0@.c'.format(platform),
  'sanitizer.c',
  'stack.c',
  'system_file.c',
  'vitals.c',
)

if hwloc_dep.found()
  library_sources += files('compat_hwloc.c')
endif
if platform == 'posix'
  library_args += '-DWEIR_PLATFORM_POSIX'
endif

# The stack switch breaks shadow stacks. Leaving their mark off this object turns them off for any
# program that links it, whatever the compiler's default.
if host_machine.cpu_family() == 'x86_64'
  library_args += '-fcf-protection=branch'
elif host_machine.cpu_family() == 'aarch64'
  library_args += '-mbranch-protection=pac-ret+bti'
endif
