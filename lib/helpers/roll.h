/* roll.h: a roll call, which gathers the workers that are free now, each on a thread of its own.
 *
 * A thread that answers starts the caller's job at once, so the count of answers is exact. The
 * caller, and not the wake-up protocol, sees that every free worker hears the call. A pool has one
 * roll, and a caller keeps it only until the threads that answered have read their job. */
#ifndef HELPERS_ROLL_H
#define HELPERS_ROLL_H

#include "workers/scheduler.h"

struct roll {
    OWN_CACHE_LINE ATOMIC(uint64_t) word;
    ATOMIC(unsigned) round;
    ATOMIC(int) shunned; /* the worker on the caller's CPU, until nobody else is free */
    struct roll_job {
        weir_fn *run; /* takes a struct answer, and returns what an offer's function must */
        void *arg;
        struct context *context;
        weir_job *join;
        struct thread *joiner;
        uintptr_t function;
    } job;
    OWN_CACHE_LINE struct lock lock;
};

/* The roll's word has three counts, of 16 bits each, and a flag. */
#define ROLL_ANSWER ((uint64_t)1)
#define ROLL_READER ((uint64_t)1 << 16)
#define ROLL_PLACE ((uint64_t)1 << 32)
#define ROLL_CALLER_PARKS ((uint64_t)1 << 48)

static inline int roll_count(uint64_t word, uint64_t unit)
{
    return (uint16_t)(word / unit);
}

/* Below zero if some have answered too late. */
static inline int roll_places_left(uint64_t word)
{
    return roll_count(word, ROLL_PLACE) - roll_count(word, ROLL_ANSWER);
}

static inline bool roll_has_places(struct roll *roll)
{
    return roll_places_left(atomic_get(&roll->word, RELAXED)) > 0;
}

/* Starts the job on up to `places` other threads, and returns on how many. It blocks the calling
 * thread meanwhile, and keeps errno. */
int roll_call(struct scheduler *scheduler, const struct roll_job *job, int places);

/* Takes a place, if the thread is free. One that only waits finds a thread to relieve it, to which
 * it must then pass its worker on. Any other declines. */
bool roll_answer(struct pool_thread *self, struct find *find);
void roll_pass_worker_on(struct pool_thread *self, struct pool_thread *recipient);
/* The job that the thread runs in that place. */
struct stolen_job roll_make_answer(struct pool_thread *self, const struct roll_job *job, int place);

/* An answer's job calls this before it reports its end, so that the next call finds it free. */
static inline void roll_stand_by(struct answer *answer)
{
    struct pool_thread *self = CONTAINER_OF(answer, struct pool_thread, answer);
    atomic_set(&self->executor.turn.function, 0, RELAXED);
    self->stands_by = self->scheduler->worker_count <= self->scheduler->cpus;
}

#endif
