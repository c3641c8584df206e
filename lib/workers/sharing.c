/* sharing.c: the functions' records, and the set of shared threads. */
#include "workers/sharing.h"

/* Each is counted beyond one for every worker, since so few could all compute at once. */
enum { WAITS_TO_EARN = 32, HAND_OVERS_TO_EARN = 256 };

#define BAR_PERIOD (10 * SHARING_PERIOD)

/* One long turn must not let a crowd take every spare thread, and leave none for other work. */
static bool record_is_barred(struct scheduler *scheduler, struct record *record, weir_time now)
{
    int spares = scheduler->threads.most - scheduler->worker_count;
    return now < atomic_get(&record->barred_until, RELAXED) &&
           atomic_get(&record->waiting, RELAXED) < spares - spares / 4;
}

static bool record_try_earn(struct scheduler *scheduler, uintptr_t function, weir_time now)
{
    struct record *record = sharing_record(scheduler->sharing, function);
    if (record_is_barred(scheduler, record, now))
        return false;
    atomic_set(&record->earned_until, now + SHARING_PERIOD, RELAXED);
    atomic_set(&record->earner, function, RELAXED);
    return true;
}

bool sharing_is_earned(struct pool_thread *self, uintptr_t function)
{
    struct record *record = sharing_record(self->scheduler->sharing, function);
    if (atomic_get(&record->earner, RELAXED) != function)
        return false;
    weir_time now = clock_coarse(), left = atomic_get(&record->earned_until, RELAXED) - now;
    if (left > SHARING_PERIOD / 2)
        return true;
    bool is_in_use = left > 0 && sharing_includes(self) && pool_thread_suspended(self) > 0;
    if (is_in_use ||
        atomic_get(&record->waiting, RELAXED) >= WAITS_TO_EARN + self->scheduler->worker_count)
        return record_try_earn(self->scheduler, function, now);
    if (left <= 0)
        atomic_set(&record->earner, 0, RELAXED);
    return left > 0;
}

/* Returns the count so far in this period. */
static int record_count_hand_over(struct record *record, weir_time now)
{
    if (now >= atomic_get(&record->counting_until, RELAXED)) {
        atomic_set(&record->counting_until, now + SHARING_PERIOD, RELAXED);
        atomic_set(&record->hand_overs, 0, RELAXED);
    }
    return atomic_add(&record->hand_overs, 1, RELAXED) + 1;
}

void sharing_note_wait(struct pool_thread *self, bool hands_over)
{
    const struct fiber *fiber = self->executor.newest;
    if (!fiber || sharing_includes(self) || sharing_is_forbidden(self->scheduler))
        return;
    struct record *record = sharing_record(self->scheduler->sharing, fiber->function);
    weir_time now = clock_coarse();
    int workers = self->scheduler->worker_count;
    bool earns = hands_over && record_count_hand_over(record, now) >= HAND_OVERS_TO_EARN + workers;
    if (!self->counted_in) {
        self->counted_in = record;
        earns |= atomic_add(&record->waiting, 1, RELAXED) + 1 >= WAITS_TO_EARN + workers;
    }
    if (earns)
        (void)record_try_earn(self->scheduler, fiber->function, now);
}

void sharing_note_long_turn(struct sharing *sharing, uintptr_t function)
{
    struct record *record = sharing_record(sharing, function);
    atomic_set(&record->barred_until, clock_coarse() + BAR_PERIOD, RELAXED);
    atomic_set(&record->earner, 0, RELAXED);
}

/* Removes one shared thread that has neither a worker nor a job. False if there is none. */
static bool sharing_make_room(struct sharing *sharing, int entries, int first)
{
    for (int step = 0; step < entries; step++) {
        struct pool_thread *other = sharing_thread(sharing, (first + step) % entries);
        if (other && !sleeper_has_worker(&other->sleeper) && pool_thread_is_free(other) &&
            !atomic_get(&other->executor.turn.function, RELAXED)) {
            sharing_remove(other);
            return true;
        }
    }
    return false;
}

void sharing_enrol(struct pool_thread *thread, int index)
{
    struct sharing *sharing = thread->scheduler->sharing;
    int entries = thread->scheduler->worker_count;
    if (sharing_includes(thread) || (atomic_get(&sharing->count, RELAXED) == entries &&
                                     !sharing_make_room(sharing, entries, index)))
        return;
    lock_acquire(&sharing->lock);
    if (atomic_get(&sharing->count, RELAXED) < entries && !sharing_includes(thread)) {
        while (sharing_thread(sharing, index))
            index = (index + 1) % entries;
        counter_add(&sharing->count, 1);
        atomic_set(&thread->shared_index, index, RELAXED);
        /* Release: pairs with sharing_thread(). */
        atomic_set(&sharing->threads[index], thread, SEQ_CST);
    }
    lock_release(&sharing->lock);
}

void sharing_remove(struct pool_thread *thread)
{
    struct sharing *sharing = thread->scheduler->sharing;
    if (!sharing_includes(thread))
        return;
    lock_acquire(&sharing->lock);
    int index = atomic_swap(&thread->shared_index, NOT_SHARED, RELAXED);
    if (index != NOT_SHARED) {
        atomic_set(&sharing->threads[index], NULL, SEQ_CST);
        counter_add(&sharing->count, -1);
    }
    lock_release(&sharing->lock);
}

/* A sender reserves and then reads the entry. A thread that leaves clears the entry, and then looks
 * for reservations before it counts itself as free. So one of them sees the other. */
struct pool_thread *sharing_reserve(struct sharing *sharing, int index)
{
    struct pool_thread *thread = sharing_thread(sharing, index);
    if (!thread)
        return NULL;
    sleeper_reserve(&thread->sleeper);
    if (sharing_thread(sharing, index) == thread)
        return thread;
    sleeper_deliver(&thread->sleeper, NULL);
    return NULL;
}
