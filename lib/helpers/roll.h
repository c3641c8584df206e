/* roll.h: a roll call, which gathers the workers that are free now, each on a thread of its own.
 *
 * It is a round on a board of its own, with one claim for each thread that is wanted. A worker
 * takes the claim of its rank, so in a run of calls each rank keeps its CPU. If claims stay open,
 * the caller lets other workers take them, and sees that every free worker hears the call. When
 * nobody more can come, it revokes the rest. A thread that answers starts the caller's job at once,
 * so the claims that were taken are an exact count. The caller keeps the roll until all are
 * reported. */
#ifndef HELPERS_ROLL_H
#define HELPERS_ROLL_H

#include "helpers/board.h"
#include "workers/scheduler.h"

struct roll_job {
    weir_fn *run; /* takes a struct answer, and returns what an offer's function must */
    struct summons summons;
};

/* Who may take a claim. The worker on the caller's CPU comes last, since they would compete. */
enum roll_reach { ROLL_OWN_RANKS, ROLL_OTHER_CPUS, ROLL_ANY_WORKER };

struct roll {
    struct board board;
    /* These seldom change, so workers keep them in their caches. */
    OWN_CACHE_LINE ATOMIC(int) reach;
    weir_fn *run;
    OWN_CACHE_LINE struct lock lock;
    weir_time last_length; /* of a call, roughly; under the lock */
};

/* In the board's holds. */
enum { ROLL_CALLER_PARKS = 1 << 30 };

static inline bool roll_is_open(struct roll *roll)
{
    return atomic_get(&roll->board.holds, RELAXED) % ROLL_CALLER_PARKS > 0;
}

/* Starts the job on up to `wanted` other threads. Returns on how many, or -ENOMEM. If that is all
 * of them, their ranks are 1 to `wanted`. It blocks the calling thread meanwhile, and keeps errno.
 */
int roll_call(struct scheduler *scheduler, const struct roll_job *job, int wanted);

/* Takes a claim, if the thread is free. One whose jobs are all waiting finds a free thread, to
 * which it must then pass its worker on. Any other declines. */
bool roll_answer(struct pool_thread *self, struct find *find);
void roll_pass_worker_on(struct pool_thread *self, struct pool_thread *recipient);
/* The job that the thread runs with that rank. */
struct stolen_job roll_make_answer(struct pool_thread *self, const struct roll_job *job, int rank);

/* An answer's job calls this before it reports its end, so that the next call finds it free. */
static inline void roll_stand_by(struct answer *answer)
{
    struct pool_thread *self = CONTAINER_OF(answer, struct pool_thread, answer);
    atomic_set(&self->executor.turn.function, 0, RELAXED);
    self->stands_by = self->scheduler->worker_count <= self->scheduler->cpus;
}

#endif
