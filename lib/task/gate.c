/* gate.c: how members leave the backlog: by the starter, or by eviction. */
#include "task/group.h"

#include "scheduler/scope.h"

/* What to do once the lock is released. */
struct gate_deeds {
    struct waiter *woken;
    struct list evicted;
    bool sends_starter;
    weir_priority starter_priority;
};

static weir_task *task_of_link(struct link *link)
{
    return CONTAINER_OF(link, weir_task, work.link);
}

static size_t gate_free_slots(struct gate *gate)
{
    /* Acquire: pairs with gate_leave(), so a member's end comes before its successor's start. */
    return gate->limit - atomic_get(&gate->running, SEQ_CST);
}

bool gate_has_room(struct gate *gate)
{
    /* Without a rate, a member for which a slot is free is as good as started. */
    return gate->queued < gate->backlog ||
           (!gate->pace.interval && gate->queued - gate->backlog < gate_free_slots(gate));
}

static bool gate_serves_spawner(struct gate *gate)
{
    return gate->spawners.first &&
           (gate->spawner_is_patient ? gate->queued <= gate->backlog / 2 : gate_has_room(gate));
}

static void gate_remove(struct gate *gate, weir_task *task)
{
    list_remove(&gate->pending, &task->work.link);
    task->is_pending = false;
    gate->queued--;
    if (!gate->pending.first)
        gate_empty_lobby(gate, true);
}

static void gate_plan_eviction(struct gate *gate, weir_task *task, struct gate_deeds *deeds)
{
    gate_remove(gate, task);
    list_append(&deeds->evicted, &task->work.link);
}

static void gate_plan(weir_group *group, struct gate_deeds *deeds)
{
    struct gate *gate = &group->gate;
    while (gate->pending.first && UNLIKELY(scope_verdict(group->scope)))
        gate_plan_eviction(gate, task_of_link(gate->pending.first), deeds);
    for (struct waiter *spawner;
         gate_serves_spawner(gate) && (spawner = waiters_claim_first(&gate->spawners));) {
        gate->queued++;
        waiter_chain(&deeds->woken, spawner);
    }
    if (!gate->pending.first) {
        waiters_claim_all(&gate->pacer, 0, &deeds->woken);
    } else if (!atomic_get(&gate->starter_is_out, RELAXED) && gate_free_slots(gate) > 0) {
        atomic_set(&gate->starter_is_out, true, RELAXED);
        deeds->sends_starter = true;
        deeds->starter_priority = (weir_priority)task_of_link(gate->pending.first)->priority;
    }
}

/* Does whatever the gate's state now calls for, and unlocks it. */
static void gate_advance(weir_group *group, struct gate_deeds *deeds)
{
    weir_pool *pool = group->options.pool;
    gate_plan(group, deeds);
    bool enqueues = deeds->sends_starter || deeds->evicted.first;
    struct worker *worker = pool_current_worker(pool);
    /* The tasks' permits keep the pool alive only until they are enqueued. */
    if (enqueues && !worker)
        pool_call_begin(pool);
    if (deeds->sends_starter)
        tally_add(&group->tally, worker ? &worker->tally : NULL);
    lock_release(&group->gate.lock);

    waiters_resume(deeds->woken);
    if (deeds->sends_starter)
        work_enqueue(pool, &group->gate.starter, deeds->starter_priority);
    for (struct link *link; (link = list_take(&deeds->evicted));)
        work_enqueue(pool, &task_of_link(link)->work, WEIR_HIGH);
    if (enqueues && !worker)
        pool_call_end(pool);
}

void gate_unlock(weir_group *group)
{
    struct gate *gate = &group->gate;
    /* The usual case: the starter will see to everything. */
    if (LIKELY(atomic_get(&gate->starter_is_out, RELAXED) && !gate->pacer.first &&
               !gate_serves_spawner(gate) && !scope_verdict(group->scope))) {
        lock_release(&gate->lock);
        return;
    }
    struct gate_deeds deeds = {0};
    gate_advance(group, &deeds);
}

/* Needs the lock. Returns the member that may start now, or NULL. */
static weir_task *gate_next_member(weir_group *group)
{
    struct gate *gate = &group->gate;
    while (gate->pending.first && !scope_verdict(group->scope)) {
        if (pace_try(&gate->pace))
            return task_of_link(gate->pending.first);
        struct waiter waiter;
        waiter_init(&waiter, WAIT_SLEEP, group);
        waiter.scopes[0] = group->scope;
        /* The members may all be evicted meanwhile, leaving no permit to keep the pool. */
        pool_call_begin(group->options.pool);
        (void)waiter_park_in(&waiter, &gate->pacer, &gate->lock, gate->pace.next);
        door_close(&current_worker()->door); /* the wait opened it, as for a task */
        pool_call_end(group->options.pool);
        lock_acquire(&gate->lock);
    }
    return NULL;
}

/* The next members were probably written on another core. */
static void gate_prefetch(const struct gate *gate)
{
    const struct link *second = gate->pending.first ? gate->pending.first->next : NULL;
    if (second) {
        PREFETCH_TO_WRITE(second);
        PREFETCH_TO_WRITE((const char *)second + BLOCK_SIZE / 2);
    }
}

static void gate_run_starter(struct work *starter, struct worker *worker, int refusal)
{
    weir_group *group = CONTAINER_OF(starter, weir_group, gate.starter);
    struct gate *gate = &group->gate;
    lock_acquire(&gate->lock);
    weir_task *member = gate_next_member(group);
    if (member) {
        gate_remove(gate, member);
        (void)atomic_add(&gate->running, 1, RELAXED);
        member->holds_slot = true;
        gate_prefetch(gate);
    }
    bool goes_again = member && gate->pending.first && gate_free_slots(gate) > 0;
    weir_priority priority = goes_again ? task_of_link(gate->pending.first)->priority : WEIR_NORMAL;
    if (!goes_again) {
        atomic_set(&gate->starter_is_out, false, SEQ_CST);
        tally_defer(&group->tally, &worker->tally);
    }
    gate_unlock(group);
    if (goes_again)
        work_enqueue(worker->pool, starter, priority);
    if (member) {
        worker->fibers.current->work = &member->work;
        task_run(&member->work, worker, refusal);
    }
}

void gate_init(weir_group *group)
{
    enum { DEFAULT_BACKLOG = 1024 };
    const weir_group_options *options = &group->options;
    group->gate = (struct gate){
        .limit = (size_t)(options->limit ? options->limit : WEIR_UNBOUNDED),
        .backlog = (size_t)(options->backlog ? options->backlog : DEFAULT_BACKLOG),
        .pace = pace_at_rate(options->rate),
        .starter = {.run = gate_run_starter, .tally = &group->tally},
    };
    group->has_gate = group->gate.limit != WEIR_UNBOUNDED || group->gate.pace.interval > 0;
}

void gate_leave(weir_group *group)
{
    /* Release: pairs with gate_free_slots(). */
    (void)atomic_sub(&group->gate.running, 1, SEQ_CST);
    if (atomic_get(&group->gate.starter_is_out, SEQ_CST))
        return;
    lock_acquire(&group->gate.lock);
    gate_unlock(group);
}

void gate_evict(weir_group *group, weir_task *task)
{
    struct gate_deeds deeds = {0};
    gate_lock_whole(&group->gate);
    if (task && task->is_pending)
        gate_plan_eviction(&group->gate, task, &deeds);
    gate_advance(group, &deeds);
}
