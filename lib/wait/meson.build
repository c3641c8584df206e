library_sources += files(
  'descriptors.c',
  'fiber.c',
  'freeze.c',
  'scope.c',
  'scope_prune.c',
  'ticket_lock.c',
  'token.c',
  'wait_group.c',
  'waiter.c',
)
