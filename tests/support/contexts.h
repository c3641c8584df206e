/* contexts.h: every kind of place from which code can call weir, and every way
 * in which that code can be cancelled, as tables for tests to multiply. */
#ifndef TESTS_SUPPORT_CONTEXTS_H
#define TESTS_SUPPORT_CONTEXTS_H

#include "fixtures.h"

/* A call of fn(arg) that is yet to be made. */
typedef struct {
    weir_pool *pool;
    weir_fn *fn;
    void *arg;
    latch started;
} planned_call;

/* ---- Contexts: each takes a planned_call, makes it, and returns its status ---- */

static inline int call_directly(void *arg)
{
    planned_call *call = arg;
    open_latch(&call->started);
    return call->fn(call->arg);
}

static inline int call_in_task(void *arg)
{
    planned_call *call = arg;
    weir_task *task = NULL;
    int status = weir_spawn(call->pool, call_directly, call, &task);
    return status != 0 ? status : weir_join(task);
}

static inline int call_at_index(int64_t index, void *arg)
{
    planned_call *call = arg;
    if (index == 1)
        return call_directly(call);
    /* Index 0 keeps the first lane until index 1 has one of its own. */
    while (!is_open(&call->started) && !weir_cancelled())
        await_briefly();
    return 0;
}

static inline int call_in_first_lane(void *arg)
{
    planned_call *call = arg;
    return weir_for(1, 2, call_at_index, call, &(weir_for_options){.pool = call->pool});
}

static inline int call_in_second_lane(void *arg)
{
    planned_call *call = arg;
    return weir_for(0, 2, call_at_index, call, &(weir_for_options){.pool = call->pool, .limit = 2});
}

/* A long leaf, where there is another worker to take the job. */
static inline int hold_until_stolen(void *arg)
{
    planned_call *call = arg;
    if (weir_pool_workers(call->pool) > 1)
        hold_until_open(&call->started);
    return 0;
}

static inline int fork_call(void *call)
{
    return weir_both(hold_until_stolen, call, call_directly, call);
}

static inline int call_in_forked_job(void *arg)
{
    planned_call *call = arg;
    return weir_run(call->pool, fork_call, call);
}

static inline int block_on_call(void *call)
{
    return weir_blocking(call_directly, call);
}

static inline int call_on_blocking_thread(void *arg)
{
    planned_call *call = arg;
    return weir_run(call->pool, block_on_call, call);
}

static inline int call_in_another_pool(void *call)
{
    weir_pool *other = make_pool(1);
    int status = weir_run(other, call_directly, call);
    destroy_pool(other);
    return status;
}

typedef struct {
    const char *name;
    weir_fn *outer, *inner;
} context;

static const context contexts[] = {
    {"the caller itself", call_directly, call_directly},
    {"a task", call_in_task, call_directly},
    {"a loop's first lane", call_directly, call_in_first_lane},
    {"a loop's second lane", call_directly, call_in_second_lane},
    {"a task's loop", call_in_task, call_in_second_lane},
    {"a forked job", call_directly, call_in_forked_job},
    {"a task's forked job", call_in_task, call_in_forked_job},
    {"a task's blocking call", call_in_task, call_on_blocking_thread},
    {"a task in another pool", call_in_task, call_in_another_pool},
};

#define FOR_EACH(type, item, table)                                                                \
    for (const type *(item) = (table); (item) < (table) + LENGTH_OF(table); (item)++)

static inline int run_in(const context *where, weir_pool *pool, weir_fn *fn, void *arg)
{
    planned_call inner = {.pool = pool, .fn = fn, .arg = arg};
    planned_call outer = {.pool = pool, .fn = where->inner, .arg = &inner};
    return where->outer(&outer);
}

/* Runs fn in each context in turn, and expects 0. */
static inline void run_everywhere(int workers, weir_fn *fn, void *arg)
{
    weir_pool *pool = make_pool(workers);
    FOR_EACH (context, where, contexts)
        CHECK_EQ(run_in(where, pool, fn, arg), 0);
    destroy_pool(pool);
}

/* ---- Cancellers: each runs a doomed_call, and cancels it once it is ready ---- */

typedef struct {
    const context *where;
    weir_pool *pool;
    weir_fn *fn; /* opens `ready`, and returns -ECANCELED once cancelled */
    void *arg;
    latch *ready;
} doomed_call;

static inline int run_doomed(void *arg)
{
    doomed_call *call = arg;
    return run_in(call->where, call->pool, call->fn, call->arg);
}

static inline void cancel_its_task(doomed_call *call)
{
    weir_task *task = spawn(call->pool, run_doomed, call);
    hold_until_open(call->ready);
    weir_task_cancel(task);
    CHECK_EQ(weir_join(task), -ECANCELED);
}

static inline weir_group *start_doomed_member(doomed_call *call, weir_token *token)
{
    weir_group *group = make_group((weir_group_options){.pool = call->pool, .token = token});
    spawn_members(group, 1, run_doomed, call);
    hold_until_open(call->ready);
    return group;
}

static inline void cancel_its_group(doomed_call *call)
{
    weir_group *group = start_doomed_member(call, NULL);
    weir_group_cancel(group);
    CHECK_EQ(weir_group_destroy(group), -ECANCELED);
}

static inline void fail_a_sibling(doomed_call *call)
{
    weir_group *group = start_doomed_member(call, NULL);
    spawn_members(group, 1, fail, NULL);
    CHECK_EQ(weir_group_destroy(group), FAILURE);
}

static inline void cancel_its_groups_token(doomed_call *call)
{
    weir_token *token = make_token();
    weir_group *group = start_doomed_member(call, token);
    weir_token_cancel(token);
    CHECK_EQ(weir_group_destroy(group), -ECANCELED);
    weir_token_destroy(token);
}

typedef struct {
    doomed_call *call;
    weir_token *token;
} doomed_loop;

static inline int run_doomed_index(int64_t index, void *call)
{
    (void)index;
    return run_doomed(call);
}

static inline int run_doomed_loop(void *arg)
{
    doomed_loop *loop = arg;
    weir_for_options options = {.pool = loop->call->pool, .limit = 1, .token = loop->token};
    return weir_for(0, 1, run_doomed_index, loop->call, &options);
}

/* The one way to cancel an ordinary thread on demand. */
static inline void cancel_a_threads_token(doomed_call *call)
{
    doomed_loop loop = {call, make_token()};
    outside_thread thread;
    start_thread(&thread, run_doomed_loop, &loop);
    hold_until_open(call->ready);
    weir_token_cancel(loop.token);
    CHECK_EQ(join_thread(&thread), -ECANCELED);
    weir_token_destroy(loop.token);
}

static inline void let_its_time_run_out(doomed_call *call)
{
    /* A deadline that comes before the call starts skips it, so allow it longer. */
    for (weir_time timeout = WEIR_US(500); !is_open(call->ready); timeout *= 2)
        CHECK_EQ(weir_within(timeout, run_doomed, call), -ETIMEDOUT);
}

typedef struct {
    const char *name;
    void (*run)(doomed_call *call);
} canceller;

static const canceller cancellers[] = {
    {"weir_task_cancel", cancel_its_task},        {"weir_group_cancel", cancel_its_group},
    {"a sibling's failure", fail_a_sibling},      {"a group's token", cancel_its_groups_token},
    {"a thread's token", cancel_a_threads_token}, {"weir_within", let_its_time_run_out},
};

/* Opens `ready`, and returns once cancelled, without keeping a worker. */
static inline void await_cancellation(latch *ready)
{
    open_latch(ready);
    while (!weir_cancelled())
        await_briefly();
}

/* Runs fn in each context under each canceller. Its argument is its `ready` latch. */
static inline void cancel_everywhere(int workers, weir_fn *fn)
{
    weir_pool *pool = make_pool(workers);
    FOR_EACH (context, where, contexts) {
        FOR_EACH (canceller, how, cancellers) {
            latch ready = 0;
            how->run(&(doomed_call){where, pool, fn, &ready, &ready});
        }
    }
    destroy_pool(pool);
}

#endif
