/* sharing.h: which functions may share a thread while they wait, and which threads they share.
 *
 * A waiting task keeps its thread to itself, so that nothing can delay it. That costs a thread for
 * each, so a function whose turns are short earns the right to share once many of its jobs wait at
 * once, or once they keep forcing workers to move. One long turn ends the right for a while. The
 * jobs of such functions are spread evenly over the shared threads, of which there is at most one
 * for each worker.
 *
 * With no spare threads, every thread is shared for good. With unbounded ones, none ever is.
 * The records guide only where a job starts, so races between their updates are harmless. */
#ifndef WORKERS_SHARING_H
#define WORKERS_SHARING_H

#include "workers/scheduler.h"

/* How long a function may share, and a thread stays shared, without use. Hand-overs are counted
 * over the same time. */
#define SHARING_PERIOD WEIR_MS(100)

enum { RECORD_BITS = 8, NOT_SHARED = -1 };

/* For all the functions whose addresses hash alike. */
struct record {
    ATOMIC(uintptr_t) earner; /* the one of them that may share, or 0 */
    ATOMIC(weir_time) earned_until, barred_until, counting_until;
    ATOMIC(int) waiting;    /* threads that their waits hold */
    ATOMIC(int) hand_overs; /* that their waits have forced lately */
};

struct sharing {
    struct record records[1 << RECORD_BITS];
    OWN_CACHE_LINE struct lock lock;
    ATOMIC(int) count;
    OWN_CACHE_LINE
    ATOMIC(struct pool_thread *) threads[]; /* one entry for each worker; NULL if vacant */
};

static inline struct record *sharing_record(struct sharing *sharing, uintptr_t function)
{
    return &sharing->records[function * UINT64_C(0x9E3779B97F4A7C15) >> (64 - RECORD_BITS)];
}

static inline bool sharing_may_be_earned(struct sharing *sharing, uintptr_t function)
{
    return atomic_get(&sharing_record(sharing, function)->earner, RELAXED) == function;
}

static inline bool sharing_includes(struct pool_thread *thread)
{
    return atomic_get(&thread->shared_index, RELAXED) != NOT_SHARED;
}

static inline bool sharing_is_forbidden(const struct scheduler *scheduler)
{
    return scheduler->options->spare_threads == WEIR_UNBOUNDED;
}

static inline struct pool_thread *sharing_thread(struct sharing *sharing, int index)
{
    /* Acquire: pairs with sharing_enrol(). */
    return atomic_get(&sharing->threads[index], SEQ_CST);
}

bool sharing_is_earned(struct pool_thread *self, uintptr_t function);
/* Counts a thread that a wait holds, as it parks or hands a job over, until sharing_end_wait. */
void sharing_note_wait(struct pool_thread *self, bool hands_over);
void sharing_note_long_turn(struct sharing *sharing, uintptr_t function);

static inline void sharing_end_wait(struct pool_thread *self)
{
    if (UNLIKELY(self->counted_in)) {
        (void)atomic_sub(&self->counted_in->waiting, 1, RELAXED);
        self->counted_in = NULL;
    }
}

/* Makes a thread shared, at the first vacant entry from `index` on. If none is vacant, it may take
 * that of a thread with neither a worker nor a job. */
void sharing_enrol(struct pool_thread *thread, int index);
/* Afterwards no new mail is sent to it for being shared. Any thread may call this. */
void sharing_remove(struct pool_thread *thread);
/* Reserves the shared thread at this entry, or returns NULL if it has just left. */
struct pool_thread *sharing_reserve(struct sharing *sharing, int index);

#endif
