/* steal.c: looks through other workers' and threads' work, nearest first. */
#include "search/steal.h"

#include "forkjoin/fork.h"
#include "helpers/helper_set.h"
#include "workers/carry.h"
#include "workers/queues.h"

/* Ranks in a steal order. */
struct victims {
    int first, end;
};

static struct victims victims_of_look(struct pool_thread *self)
{
    int others = self->scheduler->worker_count - 1;
    if (self->looks_everywhere || others <= VICTIMS_PER_LOOK)
        return (struct victims){0, others};
    uint64_t parts = (uint64_t)(others - 1) / VICTIMS_PER_LOOK + 1;
    int first = VICTIMS_PER_LOOK * (int)(self->worker->next_look * parts >> 32);
    return (struct victims){first, MINIMUM(first + VICTIMS_PER_LOOK, others)};
}

/* A thief's neighbours tend to run out of work when it does. Steps of the golden ratio leave them
 * at once, and still reach every part of the order soon. */
void steal_move_on(struct pool_thread *self)
{
    self->worker->next_look += UINT32_C(0x9E3779B9);
}

static struct fork_queue *neighbour_queue(struct pool_thread *self, int rank)
{
    return worker_fork_queue(&self->scheduler->workers[self->worker->steal_order[rank]]);
}

static bool count_steal(struct worker *worker, bool won)
{
    if (won)
        counters_note_steal(&worker->counters);
    else
        counter_add(&worker->counters.failed_steals, 1);
    return won;
}

static bool may_steal_from(struct pool_thread *self, struct fork_queue *queue)
{
    return queue == &self->fork_queue || forks_may_help(self->scheduler, self->worker) ||
           !fork_queue_owner_computes(queue);
}

static bool try_fork_queue(struct pool_thread *self, struct fork_queue *queue, struct find *find)
{
    unsigned state = fork_queue_state(queue);
    if (LIKELY(!(state & (FORK_QUEUE_HAS_JOBS | FORK_QUEUE_REQUESTED))) ||
        !may_steal_from(self, queue))
        return false;
    if (!(state & FORK_QUEUE_HAS_JOBS)) {
        if (!fork_queue_rescue(queue, false))
            return false;
        fork_announce(queue, NULL);
    }
    return count_steal(self->worker,
                       fork_queue_steal(queue, NULL, 0, self->insists, &find->stolen_job));
}

static bool try_board(struct pool_thread *self, int index, struct find *find)
{
    struct board *board = &self->scheduler->boards[index];
    struct worker *worker = self->worker;
    uint64_t round = board_round(board);
    if (LIKELY(round == worker->seen_rounds[index]))
        return false;
    int rank = board_rank_of(board, round, worker->index);
    worker->seen_rounds[index] = round;
    return rank >= 0 && (worker->is_in_round = count_steal(
                             worker, helper_set_answer(board, round, rank, &find->stolen_job)));
}

static ALWAYS_INLINE bool try_forks(struct pool_thread *self, struct victims victims,
                                    struct find *find)
{
    struct scheduler *scheduler = self->scheduler;
    /* A fork cannot be refused, so it needs a stack to wait on. */
    if (!pool_thread_has_stack(self) || !forks_allow_theft(scheduler))
        return false;
    for (int index = 0; index < BOARD_COUNT; index++) {
        if (try_board(self, index, find))
            return true;
    }
    if (try_fork_queue(self, &self->fork_queue, find))
        return true;
    /* If every look covered these, a whole pool would rush at an external thread's first fork. */
    for (struct fork_queue *queue = victims.first == 0 ? registry_first(&scheduler->registry)
                                                       : NULL;
         queue; queue = registry_next(queue)) {
        if (try_fork_queue(self, queue, find))
            return true;
    }
    for (int rank = victims.first; rank < victims.end; rank++) {
        if (try_fork_queue(self, neighbour_queue(self, rank), find))
            return true;
    }
    return false;
}

static bool worker_is_choosing(struct scheduler *scheduler, struct worker *worker)
{
    struct pool_thread *holder = scheduler_holder(scheduler, worker->index);
    return holder && !atomic_get(&holder->executor.safepoint.is_entered, RELAXED);
}

/* An owner that spawns one task and then waits will run it at once, and more cheaply. But a thief
 * that has just been woken may have taken the owner's CPU. */
static bool worker_is_worth_robbing(struct pool_thread *self, struct worker *victim)
{
    struct scheduler *scheduler = self->scheduler;
    int64_t size = deque_size(&victim->tasks);
    if (size != 1)
        return size > 1;
    int64_t top = atomic_get(&victim->tasks.top, RELAXED);
    if (top < atomic_get(&victim->tasks.surplus_end, RELAXED) ||
        !scheduler_holder(scheduler, victim->index))
        return true;
    bool was_choosing = worker_is_choosing(scheduler, victim);
    spin_out(clock_rough(), LOOK_TIME);
    return atomic_get(&victim->tasks.top, RELAXED) == top &&
           (self->looks_everywhere || (!was_choosing && !worker_is_choosing(scheduler, victim)));
}

static bool try_deque(struct pool_thread *self, struct deque *deque, struct find *find)
{
    return count_steal(self->worker, (find->work = deque_steal(deque)) != NULL);
}

/* Stolen tasks go where the next thief can take half of them. */
static void steal_keep(struct pool_thread *self, struct work **batch, size_t count)
{
    struct worker *worker = self->worker;
    for (size_t index = 0; index < count; index++) {
        counters_note_steal(&worker->counters);
        if (!deque_push(&worker->intake, batch[index]))
            injector_push(&self->scheduler->injectors[INJECTOR_NORMAL], batch[index]);
    }
    /* They were out of sight for a moment. */
    if (count > 0)
        worker_announce_tasks(worker, self->scheduler);
}

/* After one steal, makes it up to half. */
static void steal_batch(struct pool_thread *self, struct deque *deque, size_t most)
{
    struct work *batch[BATCH_MOST / 2];
    int64_t wanted = MINIMUM((deque_size(deque) - 1) / 2, (int64_t)most), taken = 0;
    while (taken < wanted && (batch[taken] = deque_steal(deque)))
        taken++;
    steal_keep(self, batch, (size_t)taken);
}

/* How many to take besides this one: about half of its group. A task with no group, or a small one,
 * mostly comes from a recursion. There the oldest task alone is half of the work, and to move more
 * would only hide them from their joiners. */
static size_t steal_batch_size(const struct work *work)
{
    size_t members = work->wait_group ? atomic_get(&work->wait_group->count, RELAXED) : 1;
    return MINIMUM((members - 1) / 2, (size_t)BATCH_MOST / 2);
}

static COLD bool try_spilled(struct pool_thread *self, struct worker *victim, struct find *find)
{
    struct work *batch[BATCH_MOST / 2];
    if (!count_steal(self->worker, (find->work = worker_take_spilled(victim)) != NULL))
        return false;
    steal_keep(self, batch, overflow_take(&victim->tasks, batch, steal_batch_size(find->work)));
    return true;
}

static bool try_spawned(struct pool_thread *self, struct worker *victim, struct find *find)
{
    PREFETCH(&victim->tasks.top);
    if (UNLIKELY(deque_has_overflow(&victim->tasks)) && try_spilled(self, victim, find))
        return true;
    if (!worker_is_worth_robbing(self, victim) || !try_deque(self, &victim->tasks, find))
        return false;
    PREFETCH((char *)find->work + CACHE_LINE);
    if (deque_size(&victim->tasks) > 2)
        steal_batch(self, &victim->tasks, steal_batch_size(find->work));
    return true;
}

static bool try_intake(struct pool_thread *self, struct worker *victim, struct find *find)
{
    if (deque_size(&victim->intake) <= 0 || !try_deque(self, &victim->intake, find))
        return false;
    steal_batch(self, &victim->intake, BATCH_MOST / 2);
    return true;
}

static void worker_note_empty(struct worker *victim)
{
    if (worker_has_tasks(victim))
        return;
    atomic_set(&victim->may_have_tasks, false, RELAXED);
    atomic_fence(); /* pairs with worker_announce_tasks() */
    if (worker_has_tasks(victim))
        atomic_set(&victim->may_have_tasks, true, RELAXED);
}

/* Only one thief at a time robs a victim, which it marks meanwhile. A mark expires by itself. A
 * thief that has taken a group's members leaves the mark, so that their spawner can queue the next
 * batch in peace, and marks its own worker too, so that it keeps the batch that it took. */
static bool try_deques_alone(struct pool_thread *self, struct worker *victim, struct find *find)
{
    if (LIKELY(!atomic_get(&victim->may_have_tasks, RELAXED)))
        return false;
    weir_time since = atomic_get(&victim->thief_since, RELAXED), now = clock_rough();
    if ((since && !rough_elapsed(since - WAKE_TIME, now, 2 * WAKE_TIME)) ||
        !atomic_cas(&victim->thief_since, &since, now | 1, RELAXED))
        return false;
    bool found = try_spawned(self, victim, find) || try_intake(self, victim, find);
    if (!found)
        worker_note_empty(victim);
    if (found && find->work->wait_group)
        atomic_set(&self->worker->thief_since, now | 1, RELAXED);
    else
        atomic_set(&victim->thief_since, 0, RELAXED);
    return found;
}

static ALWAYS_INLINE bool try_tasks(struct pool_thread *self, struct victims victims,
                                    struct find *find)
{
    struct scheduler *scheduler = self->scheduler;
    bool ignores_marks = self->insists || scheduler->worker_count == 2; /* a lone thief */
    for (int rank = victims.first; rank < victims.end; rank++) {
        struct worker *victim = &scheduler->workers[self->worker->steal_order[rank]];
        if (ignores_marks ? try_spawned(self, victim, find) || try_intake(self, victim, find)
                          : try_deques_alone(self, victim, find))
            return true;
    }
    return false;
}

/* A few victims at a time: in a large pool, to look at all their forks first would take longer than
 * to wake. */
bool steal_job(struct pool_thread *self, unsigned kinds, struct find *find)
{
    struct victims look = victims_of_look(self), part = {.end = look.first};
    do {
        part = (struct victims){part.end, MINIMUM(part.end + VICTIMS_PER_LOOK, look.end)};
        if ((kinds & STEAL_FORK && try_forks(self, part, find)) ||
            (kinds & STEAL_TASK && try_tasks(self, part, find)))
            return true;
    } while (part.end < look.end);
    return false;
}

static bool try_rescue(struct fork_queue *queue, void *self)
{
    return (fork_queue_state(queue) & FORK_QUEUE_REQUESTED) && may_steal_from(self, queue) &&
           fork_queue_rescue(queue, true);
}

bool steal_rescue(struct pool_thread *self)
{
    return forks_try_all(self->scheduler, try_rescue, self);
}

static bool try_urgent_fork(struct fork_queue *queue, void *stolen_job)
{
    return fork_queue_has_job(queue) && fork_queue_steal_urgent(queue, stolen_job);
}

bool steal_urgent_fork(struct pool_thread *self, struct find *find)
{
    bool found = pool_thread_has_stack(self) &&
                 forks_try_all(self->scheduler, try_urgent_fork, &find->stolen_job);
    if (found && self->worker)
        counters_note_steal(&self->worker->counters);
    return found;
}

bool steal_any_task(struct pool_thread *self, struct find *find)
{
    struct scheduler *scheduler = self->scheduler;
    for (int index = 0; index < scheduler->worker_count && !find->work; index++) {
        struct worker *victim = &scheduler->workers[index];
        if (!(find->work = deque_steal(&victim->intake)) &&
            !(find->work = worker_take_spilled(victim)))
            find->work = deque_steal(&victim->tasks);
    }
    return find->work != NULL;
}
