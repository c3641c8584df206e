/* roll.c: see roll.h. */
#include "helpers/roll.h"

#include "workers/carry.h"
#include "workers/sharing.h"
#include "workers/threads.h"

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

/* Gives an idle worker to a free thread. False if no thread can be had, or if that one has got the
 * shunned worker, and so will only park again. */
static bool roll_wake_worker(struct scheduler *scheduler, int shunned)
{
    struct pool_thread *thread = threads_reserve_free(scheduler);
    if (!thread)
        return false;
    handover_take_worker(thread, NOT_IN_LINE);
    bool is_shunned = shunned != NO_WORKER && pool_thread_held(thread) == shunned;
    mail_deliver(thread, NULL);
    return !is_shunned;
}

/* Returns whether any more workers will soon answer, or else take other work. */
static bool roll_summon(struct scheduler *scheduler)
{
    struct roll *roll = scheduler->roll;
    unsigned round = atomic_get(&roll->round, RELAXED);
    int active = scheduler_active(scheduler), coming = 0, idle = 0;
    int shunned = atomic_get(&roll->shunned, RELAXED);
    for (int index = 0; index < active; index++) {
        if (index == shunned)
            continue;
        struct pool_thread *holder = scheduler_holder(scheduler, index);
        idle += !holder;
        coming += holder && FAULT_POINT(searchers_come, roll_is_heard_by(holder, round));
    }
    /* Those that are coming may be waking the others. */
    int wanted = coming > 0 ? 0 : roll_places_left(atomic_get(&roll->word, RELAXED));
    while (coming < MINIMUM(wanted, idle) && roll_wake_worker(scheduler, shunned))
        coming++;
    if (coming > 0 || shunned == NO_WORKER)
        return coming > 0;
    atomic_set(&roll->shunned, NO_WORKER, RELAXED);
    return roll_summon(scheduler);
}

static void roll_close(struct roll *roll)
{
    uint64_t word = atomic_get(&roll->word, RELAXED);
    while (roll_places_left(word) > 0 &&
           !atomic_cas(&roll->word, &word, word - (uint64_t)roll_places_left(word) * ROLL_PLACE,
                       RELAXED))
        continue;
}

static bool roll_is_over(uint64_t word)
{
    return roll_count(word, ROLL_READER) == roll_count(word, ROLL_PLACE);
}

/* Nothing tells the caller when a free worker takes other work instead, so it only naps. */
static void roll_park(struct roll *roll)
{
    uint64_t word = atomic_or(&roll->word, ROLL_CALLER_PARKS, RELAXED);
    if (!roll_is_over(word))
        thread_park(roll->job.joiner,
                    roll_places_left(word) > 0 ? deadline_after(ROLL_NAP) : WEIR_FOREVER);
}

/* Returns how many places were taken. */
static int roll_await_answers(struct scheduler *scheduler, bool spins)
{
    struct roll *roll = scheduler->roll;
    struct spin spin = spin_begin_in_team(&current_thread->spinner);
    uint64_t word;
    /* Acquire: pairs with roll_take_place(), before the next call overwrites the job. */
    while (!roll_is_over(word = atomic_get(&roll->word, ACQUIRE))) {
        spins = spins && spin_continues_in_team(&spin);
        if (spins && !spin_period_has_passed(&spin, ROLL_SPIN_PERIOD))
            continue;
        if (roll_places_left(word) > 0 && !roll_summon(scheduler))
            roll_close(roll);
        else if (!spins)
            roll_park(roll);
    }

    return roll_count(word, ROLL_PLACE);
}

int roll_call(struct scheduler *scheduler, const struct roll_job *job, int places)
{
    struct roll *roll = scheduler->roll;
    int saved_errno = errno;
    struct worker_run audience = scheduler_audience(scheduler, places + 1);
    lock_acquire(&roll->lock);
    roll->job = *job;
    atomic_set(&roll->shunned, audience.first, RELAXED);
    counter_add(&roll->round, 1);
    /* Release: pairs with roll_take_place(). */
    atomic_set(&roll->word, (uint64_t)places * ROLL_PLACE, FAULT_POINT(roll_call, RELEASE));
    idle_announce_to_run(scheduler, audience);
    int taken =
        roll_await_answers(scheduler, scheduler->most_spinners > 0 && places < scheduler->cpus);
    lock_release(&roll->lock);
    errno = saved_errno;
    return taken;
}

struct stolen_job roll_make_answer(struct pool_thread *self, const struct roll_job *job, int place)
{
    struct answer *answer = &self->answer;
    answer->arg = job->arg;
    answer->place = place;
    atomic_set(&answer->offer.job.state_, JOB_OFFER | JOB_CLAIM, RELAXED);
    answer->offer.job.fn_ = job->run;
    answer->offer.job.arg_ = answer;
    answer->offer.job.context_ = job->context;
    answer->offer.join = job->join;
    answer->offer.joiner = job->joiner;
    answer->offer.function = job->function;
    return (struct stolen_job){&answer->offer.job, NULL};
}

static bool roll_take_place(struct pool_thread *self, struct find *find)
{
    struct roll *roll = self->scheduler->roll;
    /* Acquire: pairs with roll_call(). A late addition counts for the call that it lands in. */
    uint64_t word = atomic_add(&roll->word, ROLL_ANSWER, ACQUIRE);
    if (roll_places_left(word) <= 0)
        return false;
    struct roll_job job = roll->job;
    /* Release: pairs with roll_await_answers(). */
    if (atomic_add(&roll->word, ROLL_READER, RELEASE) & ROLL_CALLER_PARKS)
        thread_unpark(job.joiner);
    PREFETCH(job.arg);
    context_prefetch(job.context);
    find->stolen_job = roll_make_answer(self, &job, roll_count(word, ROLL_ANSWER));
    return self->worker->is_in_round = find->must_stay = true;
}

void roll_pass_worker_on(struct pool_thread *self, struct pool_thread *recipient)
{
    if (!pool_thread_has_worker(recipient)) {
        carry_put_down(self);
        self->has_just_handed_over =
            handover_to(self, recipient, atomic_get(&self->scheduler->roll->shunned, RELAXED));
    }
    mail_deliver(recipient, NULL);
}

NOINLINE bool roll_answer(struct pool_thread *self, struct find *find)
{
    struct scheduler *scheduler = self->scheduler;
    struct executor *executor = &self->executor;
    struct worker *worker = self->worker;
    /* Whoever has reserved a thread is about to send a job, or to let it go. */
    if (!worker || worker->index == atomic_get(&scheduler->roll->shunned, RELAXED) ||
        (self->may_start && pool_thread_expects_mail(self)))
        return false;
    bool may_take_work =
        pool_thread_has_stack(self) && carry_worker_is_active(self) && !carry_line_is_next(self);
    if (may_take_work && pool_thread_suspended(self) == 0) {
        if (pool_thread_is_shared(self) && scheduler_has_spare_threads(scheduler) &&
            !sharing_leave(self))
            return false;
        return pool_thread_is_free(self) && roll_take_place(self, find);
    }
    if (may_take_work && !executor->thread->ready.first && !executor->yielded.first &&
        (find->recipient = threads_reserve_free(scheduler)))
        return true;
    atomic_set(&self->declined_round, atomic_get(&scheduler->roll->round, RELAXED), RELAXED);
    return false;
}
