/* futex_posix.c: futex.h on a list of sleepers, each with a condition variable. */
#include "platform/clock.h"
#include "platform/futex.h"
#include "platform/list.h"
#include "platform/thread_cancel.h"

#include <pthread.h>

#ifdef __APPLE__
#include "platform/futex_macos.h"
#else

#ifdef __FreeBSD__
#define sem_clockwait(semaphore, clock, until)                                                     \
    sem_clockwait_np(semaphore, clock, TIMER_ABSTIME, until, NULL)
#endif

struct futex_sleeper {
    struct link link;
    const void *word; /* NULL once it has been woken */
    pthread_cond_t woken;
};

/* Few threads are ever here, since one that parks uses its bell. */
static struct list futex_sleepers;
static pthread_mutex_t futex_mutex = PTHREAD_MUTEX_INITIALIZER;

void futex_after_fork(void)
{
    pthread_mutex_init(&futex_mutex, NULL);
    futex_sleepers = (struct list){0};
}

static void futex_sleep(const void *word, weir_time deadline)
{
    struct futex_sleeper self = {.word = word};
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    int error = pthread_cond_init(&self.woken, &attributes);
    pthread_condattr_destroy(&attributes);
    if (error)
        return; /* as an early wake would */
    list_append(&futex_sleepers, &self.link);
    struct timespec until = time_to_timespec(deadline);
    if (deadline == WEIR_FOREVER)
        pthread_cond_wait(&self.woken, &futex_mutex);
    else
        pthread_cond_timedwait(&self.woken, &futex_mutex, &until);
    list_remove(&futex_sleepers, &self.link);
    /* NOLINTNEXTLINE(clang-analyzer-core.StackAddressEscape): it has just left the list */
    pthread_cond_destroy(&self.woken);
}

void futex_wait(ATOMIC(unsigned) * word, unsigned expected, weir_time deadline)
{
    DEFER_THREAD_CANCEL();
    int saved_errno = errno;
    pthread_mutex_lock(&futex_mutex);
    if (atomic_get(word, RELAXED) == expected)
        futex_sleep(word, deadline);
    pthread_mutex_unlock(&futex_mutex);
    errno = saved_errno;
}

void futex_wake(ATOMIC(unsigned) * word)
{
    pthread_mutex_lock(&futex_mutex);
    for (struct link *link = futex_sleepers.first; link; link = link->next) {
        struct futex_sleeper *sleeper = CONTAINER_OF(link, struct futex_sleeper, link);
        if (sleeper->word == word) {
            sleeper->word = NULL;
            pthread_cond_signal(&sleeper->woken);
            break;
        }
    }
    pthread_mutex_unlock(&futex_mutex);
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
