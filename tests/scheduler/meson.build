test_sources += files(
  'admission.c',
  'fairness.c',
  'fiber.c',
  'fork.c',
  'guest.c',
  'isolation.c',
  'pool.c',
  'shutdown.c',
  'stats.c',
  'status.c',
  'steal.c',
)
