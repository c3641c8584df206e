/* threads_sync.c: plain threads, with the C library's locks and poll, and a serial histogram. */
#include "stream.h"
#include "sync.h"

#include <pthread.h>
#include <semaphore.h>
#include <string.h>

enum { MOST_CONTENDERS = 64 };

static _Alignas(128) pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

struct contest {
    int64_t rounds;
    int steps_unlocked;
};

static void *lock_repeatedly(void *arg)
{
    const struct contest contest = *(const struct contest *)arg;
    for (int64_t round = 0; round < contest.rounds; round++) {
        pthread_mutex_lock(&mutex);
        work_locked();
        pthread_mutex_unlock(&mutex);
        compute_steps(contest.steps_unlocked);
    }
    return NULL;
}

static _Alignas(128) sem_t semaphore;

static void *acquire_repeatedly(void *arg)
{
    const struct contest contest = *(const struct contest *)arg;
    for (int64_t round = 0; round < contest.rounds; round++) {
        VERIFY(sem_wait(&semaphore) == 0);
        work_locked();
        sem_post(&semaphore);
        compute_steps(contest.steps_unlocked);
    }
    return NULL;
}

/* A lone contender has a thread too: glibc uses no atomic instruction until there is a second. */
static void run_contest(void *(*contender)(void *), int contenders, struct contest contest)
{
    pthread_t threads[MOST_CONTENDERS];
    VERIFY(contenders <= MOST_CONTENDERS);
    for (int i = 0; i < contenders; i++)
        VERIFY(pthread_create(&threads[i], NULL, contender, &contest) == 0);
    for (int i = 0; i < contenders; i++)
        VERIFY(pthread_join(threads[i], NULL) == 0);
}

static void contend(int contenders, int64_t rounds, int steps_unlocked)
{
    run_contest(lock_repeatedly, contenders, (struct contest){rounds, steps_unlocked});
}

static void contend_for_permit(int contenders, int64_t rounds, int steps_unlocked)
{
    VERIFY(sem_init(&semaphore, 0, 1) == 0);
    run_contest(acquire_repeatedly, contenders, (struct contest){rounds, steps_unlocked});
}

static void serve(struct pollfd *fds, size_t count)
{
    do
        VERIFY(poll(fds, count, -1) > 0);
    while (answer_descriptors(fds, count));
}

static void count_values(const uint16_t *values, int64_t count, uint32_t *bins)
{
    memset(bins, 0, HISTOGRAM_BINS * sizeof *bins);
    for (int64_t i = 0; i < count; i++)
        bins[values[i]]++;
}

int main(int argc, char **argv)
{
    harness_begin(argc, argv, "");
    offer_mutex(contend);
    offer_semaphore(contend_for_permit);
    offer_poll(serve);
    offer_histogram(count_values);
    return harness_end();
}
