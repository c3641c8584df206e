/* members.c: see members.h. */
#include "joining/members.h"

#include "workers/queues.h"

/* The caller has the work, so it cannot end. Nor then can any wait on the way. */
static bool work_is_wanted(const struct work *work, const void *arg)
{
    const struct wanted *wanted = arg;
    struct wait_group *group = work->wait_group;
    for (int waits = 0; group && group != wanted->members && waits < MOST_WAITS_FOLLOWED; waits++)
        group = wait_group_awaited_by(group);
    return FAULT_POINT(own_member, group == wanted->members) &&
           work->shares_thread == wanted->shares_thread;
}

static struct work *members_try_cell(struct scheduler *scheduler, struct cell *cell,
                                     const struct wanted *wanted)
{
    struct work *work = cell_borrow(cell);
    if (work && work_is_wanted(work, wanted)) {
        cell_keep(cell, work);
        return work;
    }
    if (work && !cell_give_back(cell, work))
        scheduler_inject(scheduler, work, injector_above((int)work_priority(work) - 1));
    return NULL;
}

/* Tries `reach` tasks from the oldest on, as the workers would take them. */
static struct work *members_try_oldest(struct scheduler *scheduler, struct deque *deque,
                                       int64_t reach, const struct wanted *wanted)
{
    struct work *work = NULL;
    int64_t index = deque_skip_empty(deque), bottom = atomic_get(&deque->bottom, RELAXED);
    for (; !work && index < bottom && reach > 0; index++, reach--)
        work = members_try_cell(scheduler, deque_cell(deque, index), wanted);
    return work || reach == 0 ? work : overflow_find(deque, work_is_wanted, wanted, reach);
}

/* The newest nested tasks are most likely the caller's own. */
static struct work *members_try_nested(struct scheduler *scheduler, struct wanted *wanted)
{
    ATOMIC(bool) *has_injected = &wanted->members->has_injected;
    struct work *work = NULL;
    if (wanted->reach <= 0 || !atomic_get(has_injected, RELAXED))
        return NULL;
    atomic_set(has_injected, false, RELAXED);
    for (int kind = INJECTOR_HIGH; !work && kind >= INJECTOR_LOW; kind--)
        work = injector_find_nested(&scheduler->injectors[kind], wanted->depth, work_is_wanted,
                                    wanted, &wanted->reach);
    if (work) {
        atomic_set(has_injected, true, RELAXED);
        wanted->reach += JOINER_REACH;
    }
    return work;
}

static struct work *members_try_injectors(struct scheduler *scheduler, struct wanted *wanted)
{
    /* Groups are often awaited oldest first, and a long search of the depth order is slow. */
    struct deque *normal = &scheduler->injectors[INJECTOR_NORMAL];
    struct work *work = UNLIKELY(deque_has_ordered(normal))
                            ? overflow_find(normal, work_is_wanted, wanted, JOINER_REACH)
                            : NULL;
    if (!work)
        work = members_try_nested(scheduler, wanted);
    for (int kind = INJECTOR_HIGH; !work && kind >= INJECTOR_LOW; kind--)
        work = members_try_oldest(scheduler, &scheduler->injectors[kind], JOINER_REACH, wanted);
    return work;
}

struct work *members_take_at_hand(struct pool_thread *self, const struct wanted *wanted)
{
    struct scheduler *scheduler = self->scheduler;
    struct work *work = NULL;
    int least =
        UNLIKELY(atomic_get(&scheduler->urgent, RELAXED)) ? INJECTOR_JOINED : INJECTOR_COUNT;
    for (int kind = INJECTOR_HIGH; !work && kind >= least; kind--)
        work = members_try_oldest(scheduler, &scheduler->injectors[kind], JOINER_REACH, wanted);
    if (work) {
        scheduler_enqueue_successor(self, NULL);
        return work;
    }
    work = self->successor;
    self->successor = NULL;
    if (!work && self->worker)
        work = worker_pop(self->worker, scheduler);
    if (!work || work_is_wanted(work, wanted))
        return work;
    scheduler_enqueue(scheduler, work);
    return NULL;
}

static struct work *members_try_worker(struct scheduler *scheduler, struct worker *worker,
                                       int reach, const struct wanted *wanted)
{
    struct work *work = members_try_oldest(scheduler, &worker->tasks, reach, wanted);
    return work ? work : members_try_oldest(scheduler, &worker->intake, reach, wanted);
}

/* A thief that has nothing is usually waiting for a thief of its own. */
static struct work *members_try_thieves(struct pool_thread *self, int thief,
                                        const struct wanted *wanted)
{
    struct work *work = NULL;
    if (self->worker && atomic_get(&self->worker->thief, RELAXED) != thief)
        atomic_set(&self->worker->thief, thief, RELAXED);
    for (int hops = 0; !work && thief && hops < JOINER_REACH; hops++) {
        struct worker *victim = &self->scheduler->workers[thief - 1];
        if (victim == self->worker)
            break;
        thief = atomic_get(&victim->thief, RELAXED);
        work = members_try_worker(self->scheduler, victim, 1, wanted);
    }
    return work;
}

static struct work *members_try_everywhere(struct scheduler *scheduler, struct wanted *wanted)
{
    struct work *work = NULL;
    for (unsigned number = FIRST_INJECTOR_NUMBER; !work && number < queues_end(scheduler); number++)
        work = members_try_oldest(scheduler, queues_at(scheduler, number), INT64_MAX, wanted);
    wanted->has_found_all = !work;
    return work;
}

struct work *members_find(struct pool_thread *self, struct wanted *wanted)
{
    struct scheduler *scheduler = self->scheduler;
    struct work *work =
        self->worker ? members_try_worker(scheduler, self->worker, JOINER_REACH, wanted) : NULL;
    if (!work)
        work = members_try_injectors(scheduler, wanted);
    if (!work && wanted->is_thorough && !wanted->has_found_all)
        return members_try_everywhere(scheduler, wanted);
    int thief = atomic_get(&wanted->members->thief, RELAXED);
    if (!work && thief)
        return members_try_thieves(self, thief, wanted);
    /* Looking slows the victim, and a group's last members are probably running. */
    size_t count = (size_t)scheduler->worker_count,
           members = atomic_get(&wanted->members->count, RELAXED);
    for (size_t tries = MINIMUM(MINIMUM(count, members / 2), (size_t)JOINER_REACH);
         !work && tries > 0; tries--) {
        struct worker *victim = &scheduler->workers[self->next_neighbour % count];
        if (victim != self->worker && atomic_get(&victim->may_have_tasks, RELAXED))
            work = members_try_worker(scheduler, victim, 1, wanted);
        self->next_neighbour += !work;
    }
    return work;
}
