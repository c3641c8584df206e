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
#else
struct bell {
    char unused;
};
#endif
void bell_init(struct bell *bell);
void bell_wait(struct bell *bell, ATOMIC(unsigned) * word, unsigned expected, weir_time deadline);
void bell_ring(struct bell *bell, ATOMIC(unsigned) * word);

#endif
