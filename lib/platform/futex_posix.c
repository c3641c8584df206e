/* futex_posix.c: futex.h on condition variables, shared by the words that hash alike. */
#include "platform/clock.h"
#include "platform/futex.h"
#include "platform/thread_cancel.h"

#include <pthread.h>

#ifdef __APPLE__
#include "platform/futex_macos.h"
#else

#ifdef __FreeBSD__
#define sem_clockwait(semaphore, clock, until)                                                     \
    sem_clockwait_np(semaphore, clock, TIMER_ABSTIME, until, NULL)
#endif

static struct futex_bucket {
    pthread_mutex_t mutex;
    pthread_cond_t changed;
} futex_buckets[FUTEX_BUCKETS];

static pthread_once_t futex_buckets_once = PTHREAD_ONCE_INIT;

void futex_after_fork(void)
{
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    for (int i = 0; i < FUTEX_BUCKETS; i++) {
        pthread_mutex_init(&futex_buckets[i].mutex, NULL);
        pthread_cond_init(&futex_buckets[i].changed, &attributes);
    }
    pthread_condattr_destroy(&attributes);
}

static struct futex_bucket *lock_futex_bucket(const void *word)
{
    pthread_once(&futex_buckets_once, futex_after_fork);
    struct futex_bucket *bucket = &futex_buckets[(uintptr_t)word % FUTEX_BUCKETS];
    pthread_mutex_lock(&bucket->mutex);
    return bucket;
}

void futex_wait(ATOMIC(unsigned) * word, unsigned expected, weir_time deadline)
{
    DEFER_THREAD_CANCEL();
    struct futex_bucket *bucket = lock_futex_bucket(word);
    struct timespec until = time_to_timespec(deadline);
    if (atomic_get(word, RELAXED) == expected) {
        if (deadline == WEIR_FOREVER)
            pthread_cond_wait(&bucket->changed, &bucket->mutex);
        else
            pthread_cond_timedwait(&bucket->changed, &bucket->mutex, &until);
    }
    pthread_mutex_unlock(&bucket->mutex);
}

void futex_wake(ATOMIC(unsigned) * word)
{
    struct futex_bucket *bucket = lock_futex_bucket(word);
    pthread_cond_broadcast(&bucket->changed);
    pthread_mutex_unlock(&bucket->mutex);
}

/* sem_post is the one POSIX wake that a signal handler may call. */
void bell_init(struct bell *bell)
{
    sem_init(&bell->semaphore, 0, 0);
}

void bell_wait(struct bell *bell, ATOMIC(unsigned) * word, unsigned expected, weir_time deadline)
{
    DEFER_THREAD_CANCEL();
    int saved_errno = errno;
    struct timespec until = time_to_timespec(deadline);
    if (atomic_get(word, RELAXED) == expected) {
        if (deadline == WEIR_FOREVER)
            sem_wait(&bell->semaphore);
        else
            sem_clockwait(&bell->semaphore, CLOCK_MONOTONIC, &until);
    }
    errno = saved_errno;
}

void bell_ring(struct bell *bell, ATOMIC(unsigned) * word)
{
    (void)word;
    int saved_errno = errno;
    sem_post(&bell->semaphore);
    errno = saved_errno;
}

#endif
