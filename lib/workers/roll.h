/* roll.h: a roll call, which gathers the workers that are free now, each on a thread of its own.
 *
 * A thread that answers starts the caller's job at once, so the count of answers is exact. The
 * caller, and not the wake-up protocol, sees that every free worker hears the call. A pool has one
 * roll, and a caller keeps it only until the threads that answered have started. */
#ifndef WORKERS_ROLL_H
#define WORKERS_ROLL_H

#include "workers/scheduler.h"

enum { ROLL_PLACES_SHIFT = 32 };

static inline int roll_places_left(uint64_t word)
{
    return (int)(word >> ROLL_PLACES_SHIFT) - (int)(uint32_t)word;
}

static inline bool roll_has_places(struct roll *roll)
{
    return roll_places_left(atomic_get(&roll->word, RELAXED)) > 0;
}

/* ---- For the caller, which must not suspend until it has ended the call ---- */

void roll_begin(struct scheduler *scheduler, const struct roll_call *call, int places);
/* Wakes the workers that it still needs. Returns whether any more will answer, or else take other
 * work, soon. */
bool roll_summon(struct scheduler *scheduler);
/* Lets nobody else answer. Returns how many did. */
int roll_close(struct scheduler *scheduler);
/* Once the roll is full or closed, and every answer's job has started. */
void roll_end(struct scheduler *scheduler);

/* ---- For one of the pool's threads ---- */

/* Takes a place, if the thread is free. One that only waits finds a successor, to which it must
 * then pass its worker on. Any other declines. */
bool roll_answer(struct pool_thread *self, bool may_take_work, struct find *find);
void roll_pass_worker_on(struct pool_thread *self, struct pool_thread *successor);

/* An answer's job calls this before it reports its end, so that the next call finds it free. */
static inline void roll_stand_by(struct pool_thread *self)
{
    atomic_set(&self->executor.turn.function, 0, RELAXED);
}

#endif
