/* run_node.c: runs one node, with the checks that apply to all, and the simpler kinds. */
#include "program/run.h"

void expect_ran_once(const struct node *node)
{
    const struct record *record = record_of(node);
    EXPECT_AT(node, record->starts == 1 && record->ends == 1, "it has run once, to its end");
}

void expect_fair_wait(const struct node *node, int status, weir_time since, weir_time timeout)
{
    if (status == -ECANCELED)
        EXPECT_AT(node, weir_cancelled(), "only a cancelled wait gives -ECANCELED");
    else if (status == -ETIMEDOUT)
        EXPECT_AT(node, weir_now() - since >= timeout, "no timeout comes early");
    else
        EXPECT(status == 0, "node %d: a wait gave %d", node->id, status);
}

void expect_rate_kept(const struct node *node, int starts, weir_time since)
{
    if (node->interval)
        EXPECT_AT(node, weir_now() - since >= (starts - 1) * node->interval, "the rate holds");
}

void take_turn(const struct node *node, atomic_int *in_progress)
{
    EXPECT_AT(node, count_add(in_progress, 1) == 1, "callbacks run one at a time");
    if (node->callbacks_wait)
        (void)weir_sleep(WEIR_US(10));
    else
        host_compute(WEIR_US(2));
    count_add(in_progress, -1);
}

struct lanes lanes_of(const struct node *node)
{
    int workers = world.program->pools[node->pool].workers;
    return (struct lanes){.node = node, .limit = node->limit ? node->limit : workers};
}

int init_local(int lane, void *arg, void **local)
{
    struct lanes *lanes = *local = arg;
    EXPECT_AT(lanes->node, lane >= 0 && lane < lanes->limit, "a lane is below the limit");
    count_add(&lanes->locals, 1);
    return 0;
}

void finish_local(void *local, void *arg)
{
    struct lanes *lanes = arg;
    EXPECT_AT(lanes->node, local == arg, "local_finish gets the lane's local");
    take_turn(lanes->node, &lanes->in_callback);
    lanes->finishes++;
}

void expect_locals_finished(const struct lanes *lanes)
{
    EXPECT_AT(lanes->node, lanes->finishes == lanes->locals, "each local is finished");
}

int run_child_at(const struct node *node, int64_t index)
{
    EXPECT_AT(node, index >= 0 && index < node->indices, "an index is in range");
    int spacing = node->indices / node->count;
    return index % spacing == 0 ? run_node(node->children[index / spacing]) : 0;
}

static void run_compute(const struct node *node)
{
    host_compute(node->time);
}

static void run_sleep(const struct node *node)
{
    weir_time since = weir_now();
    int status = weir_sleep(node->time);
    expect_fair_wait(node, status ? status : -ETIMEDOUT, since, node->time);
}

static void run_yield(const struct node *node)
{
    expect_fair_wait(node, weir_yield(), 0, WEIR_FOREVER);
}

static void run_await_cancel(const struct node *node)
{
    EXPECT_AT(node, weir_sleep(WEIR_FOREVER) == -ECANCELED, "an endless sleep ends cancelled");
    EXPECT_AT(node, weir_cancelled(), "cancellation lasts");
}

static void run_await_event(const struct node *node)
{
    weir_time since = weir_now();
    int status = weir_wait_fd(world.events[node->object], POLLIN, node->time);
    expect_fair_wait(node, status, since, node->time);
    EXPECT_AT(node, status || count_add(&world.events_set, 0) > node->object, "it is readable");
}

static void run_dump(const struct node *node)
{
    EXPECT_SUCCESS(weir_pool_dump(world.pools[node->pool], world.nowhere));
}

static void run_cancel_token(const struct node *node)
{
    weir_token_cancel(token_of(node));
    if (node->tokens >> node->object & 1)
        EXPECT_AT(node, weir_cancelled(), "a cancel shows once its call has returned");
}

static void run_within(const struct node *node)
{
    weir_time since = weir_now();
    int status = weir_within(node->time, run_node, node->children[0]);
    expect_ran_once(node->children[0]);
    EXPECT_AT(node, !status == !record_of(node->children[0])->result, "the status passes through");
    expect_fair_wait(node, status, since, node->time);
}

static void expect_passed_on(const struct node *node, int status)
{
    expect_ran_once(node->children[0]);
    EXPECT_AT(node, status == record_of(node->children[0])->result, "the status passes through");
}

static void run_shield(const struct node *node)
{
    expect_passed_on(node, weir_shield(run_node, node->children[0]));
}

static void run_with(const struct node *node)
{
    void *value = (void *)node;
    expect_passed_on(node,
                     weir_with(&world.keys[node->object], value, run_node, node->children[0]));
}

static void run_in_pool(const struct node *node)
{
    expect_passed_on(node, weir_run(world.pools[node->pool], run_node, node->children[0]));
}

static void run_blocking(const struct node *node)
{
    int status = weir_blocking(run_node, node->children[0]);
    if (record_of(node->children[0])->starts == 0 && status)
        expect_fair_wait(node, status, 0, WEIR_FOREVER);
    else
        expect_passed_on(node, status);
}

static void run_acquire_permit(const struct node *node)
{
    weir_semaphore *semaphore = world.semaphores[node->object];
    atomic_int *holders = &world.holders[node->object];
    weir_time since = weir_now();
    int status = weir_semaphore_acquire(semaphore, node->time);
    expect_fair_wait(node, status, since, node->time);
    if (status)
        return;
    int permits = world.round->permits[node->object];
    EXPECT_AT(node, count_add(holders, 1) <= permits, "a semaphore holds its limit");
    (void)run_node(node->children[0]);
    count_add(holders, -1);
    weir_semaphore_release(semaphore);
}

static void run_sequence(const struct node *node)
{
    for (int i = 0; i < node->count; i++)
        (void)run_node(node->children[i]);
}

static void run_both(const struct node *node)
{
    int status = weir_both(run_node, node->children[0], run_node, node->children[1]);
    expect_ran_once(node->children[0]);
    expect_ran_once(node->children[1]);
    int first = record_of(node->children[0])->result, second = record_of(node->children[1])->result;
    EXPECT_AT(node, status == (first ? first : second), "weir_both gives the first status");
}

static void run_fork(const struct node *node)
{
    if (node->variant) {
        run_both(node);
        return;
    }
    weir_job jobs[MOST_CHILDREN];
    int count = node->count;
    for (int i = 1; i < count; i++)
        weir_fork(&jobs[i], run_node, node->children[i]);
    (void)run_node(node->children[0]);
    for (int i = count - 1; i > 0; i--) {
        struct node *child = node->children[i];
        int status = weir_reclaim(&jobs[i]) ? run_node(child) : jobs[i].status;
        expect_ran_once(child);
        EXPECT_AT(child, status == record_of(child)->result, "a job keeps its status");
    }
}

static void (*const runners[KIND_COUNT])(const struct node *node) = {
    [COMPUTE] = run_compute,
    [SLEEP] = run_sleep,
    [YIELD] = run_yield,
    [AWAIT_CANCEL] = run_await_cancel,
    [CANCEL_TOKEN] = run_cancel_token,
    [AWAIT_EVENT] = run_await_event,
    [DUMP] = run_dump,
    [SEND] = run_send,
    [RECEIVE] = run_receive,
    [STREAM] = run_stream,
    [SELECT] = run_select,
    [AWAIT_SIGNAL] = run_await_signal,
    [WITHIN] = run_within,
    [SHIELD] = run_shield,
    [BLOCKING] = run_blocking,
    [RUN] = run_in_pool,
    [ACQUIRE_PERMIT] = run_acquire_permit,
    [LOCK] = run_lock,
    [WITH] = run_with,
    [SEQUENCE] = run_sequence,
    [FORK] = run_fork,
    [SPAWN] = run_spawn,
    [GROUP] = run_group,
    [TEAM] = run_team,
    [LOOP] = run_loop,
    [GRAPH] = run_graph,
    [PIPELINE] = run_pipeline,
    [REDUCTION] = run_reduction,
};

int run_node(void *arg)
{
    const struct node *node = arg;
    struct record *record = record_of(node);
    EXPECT_AT(node, record->starts++ == 0 && record->discards == 0, "nothing runs twice");

    struct tenant tenant;
    tenant_enter(&tenant, node);
    runners[node->kind](node);
    tenant_leave(&tenant);

    for (int key = 0; key < KEYS; key++)
        EXPECT_AT(node, weir_value(&world.keys[key]) == node->values[key], "values flow down");
    bool is_cancelled = weir_cancelled();
    EXPECT_AT(node, node->is_cancellable || !is_cancelled, "cancellation only flows down");
    record->result = node->status ? node->status : is_cancelled ? -ECANCELED : 0;
    record->ends++;
    return record->result;
}
