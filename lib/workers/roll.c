/* roll.c: see roll.h. */
#include "workers/roll.h"

#include "workers/carry.h"
#include "workers/sharing.h"
#include "workers/threads.h"

void roll_begin(struct scheduler *scheduler, const struct roll_call *call, int places)
{
    struct roll *roll = &scheduler->roll;
    lock_acquire(&roll->lock);
    roll->call = *call;
    counter_add(&roll->round, 1);
    /* Release: pairs with roll_take_place(). */
    atomic_set(&roll->word, (uint64_t)places << ROLL_PLACES_SHIFT, RELEASE);
    if (idle_needs_waking(atomic_get(&scheduler->idle.word, RELAXED)))
        idle_wake_one(&scheduler->idle);
}

/* Whether the thread will look at the roll before it runs much of the program's code. */
static bool roll_is_heard_by(struct pool_thread *thread, unsigned round)
{
    struct executor *executor = &thread->executor;
    if (atomic_get(&thread->declined_round, RELAXED) == round)
        return false;
    if (!atomic_get(&executor->safepoint.is_entered, RELAXED))
        return true;
    if (atomic_get(&executor->turn.function, RELAXED) || atomic_get(&thread->is_in_hook, RELAXED))
        return false;
    /* It may be dozing. */
    thread_unpark(executor->thread);
    return true;
}

/* Gives an idle worker to a free thread. False if no thread can be had. */
static bool roll_wake_worker(struct scheduler *scheduler)
{
    struct pool_thread *thread = threads_reserve_free(scheduler);
    if (!thread)
        return false;
    idle_take_worker(&scheduler->idle, &thread->sleeper, UINT64_MAX);
    sleeper_deliver(&thread->sleeper, NULL);
    return true;
}

bool roll_summon(struct scheduler *scheduler)
{
    struct roll *roll = &scheduler->roll;
    unsigned round = atomic_get(&roll->round, RELAXED);
    int active = atomic_get(&scheduler->idle.active, RELAXED), coming = 0, idle = 0;
    for (int index = 0; index < active; index++) {
        struct pool_thread *holder = scheduler_holder(scheduler, index);
        idle += !holder;
        coming += holder && roll_is_heard_by(holder, round);
    }
    int places = roll_places_left(atomic_get(&roll->word, RELAXED));
    for (; coming < places && idle > 0 && roll_wake_worker(scheduler); idle--)
        coming++;
    return places > 0 && coming > 0;
}

int roll_close(struct scheduler *scheduler)
{
    uint64_t word = atomic_swap(&scheduler->roll.word, 0, RELAXED);
    return (int)(word >> ROLL_PLACES_SHIFT) - MAXIMUM(roll_places_left(word), 0);
}

void roll_end(struct scheduler *scheduler)
{
    lock_release(&scheduler->roll.lock);
}

static bool roll_take_place(struct pool_thread *self, struct find *find)
{
    struct roll *roll = &self->scheduler->roll;
    /* Acquire: pairs with roll_begin(). A late addition counts for the call that it lands in. */
    uint64_t word = atomic_add(&roll->word, 1, ACQUIRE);
    if (roll_places_left(word) <= 0)
        return false;
    struct answer *answer = &self->answer;
    PREFETCH(roll->call.context);
    answer->arg = roll->call.arg;
    answer->place = (int)(uint32_t)word;
    atomic_set(&answer->offer.job.state_, JOB_OFFER, RELAXED);
    answer->offer.job.fn_ = roll->call.run;
    answer->offer.job.arg_ = answer;
    answer->offer.job.context_ = roll->call.context;
    answer->offer.join = roll->call.join;
    answer->offer.joiner = roll->call.joiner;
    answer->offer.function = roll->call.function;
    find->stolen_job = (struct stolen_job){&answer->offer.job, NULL};
    return find->must_stay = true;
}

void roll_pass_worker_on(struct pool_thread *self, struct pool_thread *successor)
{
    if (!sleeper_has_worker(&successor->sleeper)) {
        carry_put_down(self);
        self->has_just_handed_over =
            idle_hand_over(&self->scheduler->idle, &self->sleeper, &successor->sleeper);
    }
    sleeper_deliver(&successor->sleeper, NULL);
}

NOINLINE bool roll_answer(struct pool_thread *self, bool may_take_work, struct find *find)
{
    struct scheduler *scheduler = self->scheduler;
    struct executor *executor = &self->executor;
    /* Whoever reserved it is about to send a job, or to let it go. */
    if (self->may_start && sleeper_expects_mail(&self->sleeper))
        return false;
    may_take_work &= executor->fibers.spares != NULL;
    if (may_take_work && pool_thread_suspended(self) == 0) {
        if (sharing_includes(self) && scheduler_has_spare_threads(scheduler))
            sharing_remove(self);
        return pool_thread_is_free(self) && roll_take_place(self, find);
    }
    if (may_take_work && !executor->thread->ready.first && !executor->yielded.first &&
        (find->successor = threads_reserve_free(scheduler)))
        return true;
    atomic_set(&self->declined_round, atomic_get(&scheduler->roll.round, RELAXED), RELAXED);
    return false;
}
