/* futex.h: sleeping on a word of memory. Every call keeps errno. */
#ifndef PLATFORM_FUTEX_H
#define PLATFORM_FUTEX_H

#include "platform/atomic.h"

#include <weir.h>

/* Sleeps if *word is `expected`, until a wake or the deadline. It may return early. */
void futex_wait(ATOMIC(unsigned) * word, unsigned expected, weir_time deadline);
/* Wakes a sleeper. It never reads *word, which may have been freed. */
void futex_wake(ATOMIC(unsigned) * word);
/* In a fork's child: forgets the parent's sleepers. */
void futex_after_fork(void);

/* A futex with one sleeper and a wake that is safe in a signal handler. It is never destroyed. */
#if defined(WEIR_PLATFORM_POSIX) && !defined(__APPLE__)
#include <semaphore.h>
struct bell {
    sem_t semaphore;
};
void bell_init(struct bell *bell);
void bell_wait(struct bell *bell, ATOMIC(unsigned) * word, unsigned expected, weir_time deadline);
void bell_ring(struct bell *bell, ATOMIC(unsigned) * word);
#else
/* The system's own futex is such a bell. */
struct bell {
    char unused;
};
#define bell_init(bell) ((void)(bell))
#define bell_wait(bell, word, expected, deadline) futex_wait(word, expected, deadline)
#define bell_ring(bell, word) futex_wake(word)
#endif

#endif
