library_sources += files(
  'common_poller.c',
  'descriptors.c',
  'executor.c',
  'fiber.c',
  'safepoint.c',
  'scope.c',
  'scope_prune.c',
  'token.c',
  'wait_group.c',
  'waiter.c',
  'wake.c',
)
