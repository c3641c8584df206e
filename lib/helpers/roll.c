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

/* The worker that may not answer yet, or NO_WORKER. */
static int roll_shunned(struct roll *roll)
{
    bool shuns = atomic_get(&roll->reach, RELAXED) != ROLL_ANY_WORKER;
    return shuns ? board_audience(&roll->board, board_round(&roll->board)).first : NO_WORKER;
}

static int roll_count_open_claims(struct board *board, uint64_t round)
{
    int open = 0;
    for (int rank = board_audience(board, round).count - 1; rank > 0; rank--)
        open += board_claim_is_open(board, round, rank);
    return open;
}

/* Returns whether any more workers within that reach will soon answer, or else take other work. */
static bool roll_summon(struct scheduler *scheduler, enum roll_reach reach)
{
    struct roll *roll = scheduler->roll;
    uint64_t round = board_round(&roll->board);
    if (atomic_get(&roll->reach, RELAXED) < (int)reach)
        atomic_set(&roll->reach, (int)reach, RELAXED);
    int active = scheduler_active(scheduler), shunned = roll_shunned(roll), coming = 0, idle = 0;
    for (int index = 0; index < active; index++) {
        if (index == shunned)
            continue;
        struct pool_thread *holder = scheduler_holder(scheduler, index);
        idle += !holder;
        coming += holder && FAULT_POINT(searchers_come, roll_is_heard_by(holder, (unsigned)round));
    }
    /* Those that are coming may be waking the others. */
    int wanted = coming > 0 ? 0 : roll_count_open_claims(&roll->board, round);
    while (coming < MINIMUM(wanted, idle) && roll_wake_worker(scheduler, shunned))
        coming++;
    return coming > 0 || (shunned != NO_WORKER && roll_summon(scheduler, ROLL_ANY_WORKER));
}

/* Returns whether the caller may be parked, and must look again. */
static bool roll_report(struct board *board, int count, int rank)
{
    /* Release: pairs with roll_await_answers(), after which the next call may change the board. */
    return board_report(board, count, rank) &&
           (atomic_sub(&board->holds, 1, FAULT_POINT(roll_report, RELEASE)) & ROLL_CALLER_PARKS);
}

/* Returns how many claims it has revoked. */
static int roll_close(struct board *board, int count)
{
    int revoked = 0;
    for (int rank = 1; rank < count; rank++) {
        if (board_revoke_claim(board, board_round(board), rank)) {
            (void)roll_report(board, count, rank);
            revoked++;
        }
    }
    return revoked;
}

/* Nothing tells the caller when a free worker takes other work instead, so it only naps. */
static void roll_park(struct board *board)
{
    if (atomic_or(&board->holds, ROLL_CALLER_PARKS, RELAXED) % ROLL_CALLER_PARKS > 0)
        thread_park(board->summons.joiner, deadline_after(SPIN_LONGEST));
}

/* Returns how many claims were taken. */
static int roll_await_answers(struct scheduler *scheduler, int count)
{
    struct roll *roll = scheduler->roll;
    struct board *board = &roll->board;
    struct spin spin = spin_begin_in_team(&current_thread->spinner);
    bool spins = scheduler->most_spinners > 0 && count <= scheduler->cpus, is_closed = false;
    int taken = count - 1;
    /* An early look would take the line from a worker as it answers. How soon that is depends on
     * the distance between the CPUs. */
    if (spins)
        spin_out(spin.start, MINIMUM(roll->last_length, LOOK_TIME) / 2);
    /* Acquire: pairs with roll_report(). */
    while (atomic_get(&board->holds, ACQUIRE) % ROLL_CALLER_PARKS > 0) {
        spins = spins && spin_continues_in_team(&spin);
        /* The first period also lets in a worker that is leaving what the caller waited for. */
        if (spins && !spin_period_has_passed(&spin, 2 * WAKE_TIME))
            continue;
        if (!is_closed && (is_closed = !roll_summon(scheduler, ROLL_OTHER_CPUS)))
            taken -= roll_close(board, count);
        else if (!spins)
            roll_park(board);
    }
    roll->last_length = MAXIMUM(clock_rough() - spin.start, 0);
    return taken;
}

/* Needs the lock. */
static int roll_run_round(struct scheduler *scheduler, const struct roll_job *job, int wanted)
{
    struct roll *roll = scheduler->roll;
    struct board *board = &roll->board;
    if (UNLIKELY(!board->claims) && !board_allocate(board, (size_t)scheduler->worker_count, 0))
        return -ENOMEM;
    struct worker_run audience = scheduler_audience(scheduler, wanted + 1);
    if (atomic_get(&roll->reach, RELAXED) != ROLL_OWN_RANKS)
        atomic_set(&roll->reach, ROLL_OWN_RANKS, RELAXED);
    if (roll->run != job->run)
        roll->run = job->run;
    board->summons = job->summons;
    /* Rank 0 reports before the round opens, when that costs no further write to a shared line. */
    board_open(board, audience, board_report(board, audience.count, 0) ? -1 : 0);
    idle_announce_to_run(scheduler, audience);
    return roll_await_answers(scheduler, audience.count);
}

int roll_call(struct scheduler *scheduler, const struct roll_job *job, int wanted)
{
    int saved_errno = errno;
    lock_acquire(&scheduler->roll->lock);
    int taken = roll_run_round(scheduler, job, wanted);
    lock_release(&scheduler->roll->lock);
    errno = saved_errno;
    return taken;
}

struct stolen_job roll_make_answer(struct pool_thread *self, const struct roll_job *job, int rank)
{
    struct answer *answer = &self->answer;
    answer->arg = job->summons.work;
    answer->rank = rank;
    return summons_make_job(&job->summons, &answer->offer, job->run, answer);
}

/* The rank of an open claim that the worker may take, or -1. */
static int roll_find_claim(struct roll *roll, uint64_t round, int worker)
{
    struct board *board = &roll->board;
    int own = board_rank_of(board, round, worker);
    if (own >= 0 || atomic_get(&roll->reach, RELAXED) == ROLL_OWN_RANKS ||
        worker == roll_shunned(roll))
        return own;
    /* Each worker starts in a different place, so that they do not all race for one. */
    for (int others = board_audience(board, round).count - 1, step = 0; step < others; step++) {
        int rank = 1 + (worker + step) % others;
        if (board_claim_is_open(board, round, rank))
            return rank;
    }
    return -1;
}

static bool roll_take_claim(struct pool_thread *self, uint64_t round, int rank, struct find *find)
{
    struct roll *roll = self->scheduler->roll;
    struct board *board = &roll->board;
    if (!board_take_claim(board, round, rank))
        return false;
    PREFETCH(board->summons.work);
    find->stolen_job = roll_make_answer(self, &(struct roll_job){roll->run, board->summons}, rank);
    if (roll_report(board, board_audience(board, round).count, rank))
        thread_unpark(self->answer.offer.joiner);
    return self->worker->is_in_round = find->must_stay = true;
}

void roll_pass_worker_on(struct pool_thread *self, struct pool_thread *recipient)
{
    if (!pool_thread_has_worker(recipient)) {
        carry_put_down(self);
        self->has_just_handed_over =
            handover_to(self, recipient, roll_shunned(self->scheduler->roll));
    }
    mail_deliver(recipient, NULL);
}

NOINLINE bool roll_answer(struct pool_thread *self, struct find *find)
{
    struct scheduler *scheduler = self->scheduler;
    struct executor *executor = &self->executor;
    struct worker *worker = self->worker;
    uint64_t round = board_round(&scheduler->roll->board);
    int rank = worker ? roll_find_claim(scheduler->roll, round, worker->index) : -1;
    /* Whoever has reserved a thread is about to send a job, or to let it go. */
    if (rank < 0 || (self->may_start && pool_thread_expects_mail(self)))
        return false;
    bool may_take_work =
        pool_thread_has_stack(self) && carry_worker_is_active(self) && !carry_line_is_next(self);
    if (may_take_work && pool_thread_suspended(self) == 0) {
        if (pool_thread_is_shared(self) && scheduler_has_spare_threads(scheduler) &&
            !sharing_leave(self))
            return false;
        return pool_thread_is_free(self) && roll_take_claim(self, round, rank, find);
    }
    if (may_take_work && !executor->thread->ready.first && !executor->yielded.first &&
        (find->recipient = threads_reserve_free(scheduler)))
        return true;
    atomic_set(&self->declined_round, (unsigned)round, RELAXED);
    return false;
}
