/* cancel.c: cancellation flows down and never up; shields and weir_within. */
#include "contexts.h"
#include "process.h"

#include <signal.h>

static int expect_no_cancellation(void *unused)
{
    CHECK(!weir_cancelled());
    CHECK_EQ(sleep_briefly(NULL), 0);
    return succeed(unused);
}

POOL_TEST(cancel, nothing_is_cancelled_by_default)
{
    run_everywhere(workers, expect_no_cancellation, NULL);
}

static int sleep_an_hour(void *unused)
{
    (void)unused;
    return weir_sleep(AN_HOUR);
}

static int ask_until_cancelled(void *ready)
{
    await_cancellation(ready);
    return -ECANCELED;
}

POOL_TEST(cancel, running_code_finds_out_by_asking)
{
    cancel_everywhere(workers, ask_until_cancelled);
}

POOL_TEST(cancel, a_sleep_ends)
{
    cancel_everywhere(workers, sleep_until_cancelled);
}

/* ---- A tower of every kind of scope, with a sleeper on top ---- */

typedef struct {
    int height;
    latch *ready;
} tower;

static int build_tower(void *arg);

static int build_at_index(int64_t index, void *rest)
{
    (void)index;
    return build_tower(rest);
}

static int build_in_a_group(tower *rest, weir_token *token)
{
    weir_group *group = make_group((weir_group_options){.token = token, .timeout = AN_HOUR});
    int refusal = weir_group_spawn(group, build_tower, rest);
    int status = weir_group_destroy(group);
    return refusal != 0 ? refusal : status;
}

static int build_tower(void *arg)
{
    const tower *storey = arg;
    tower rest = {storey->height - 1, storey->ready};
    if (storey->height == 0)
        return sleep_until_cancelled(storey->ready);
    switch (storey->height % 5) {
    case 0:
        return call_in_task(&(planned_call){.fn = build_tower, .arg = &rest});
    case 1:
        return weir_for(0, 1, build_at_index, &rest, NULL);
    case 2:
        return weir_within(AN_HOUR, build_tower, &rest);
    case 3:
        return weir_both(succeed, NULL, build_tower, &rest);
    default: {
        weir_token *unused_token = make_token();
        int status = build_in_a_group(&rest, unused_token);
        weir_token_destroy(unused_token);
        return status;
    }
    }
}

POOL_TEST(cancel, flows_down_through_every_kind_of_scope)
{
    weir_pool *pool = make_pool(workers);
    FOR_EACH (canceller, how, cancellers) {
        if (how->run == let_its_time_run_out)
            continue;
        latch ready = 0;
        how->run(&(doomed_call){&contexts[1], pool, build_tower, &(tower){60, &ready}, &ready});
    }
    destroy_pool(pool);
}

static int start_work_once_cancelled(void *ready)
{
    await_cancellation(ready);
    CHECK_EQ(call_in_task(&(planned_call){.fn = must_not_run}), -ECANCELED);
    CHECK_LE(call_in_first_lane(&(planned_call){.fn = must_not_run}), -1);
    CHECK_EQ(weir_blocking(must_not_run, NULL), -ECANCELED);
    weir_group *group = make_group((weir_group_options){0});
    CHECK_EQ(weir_group_spawn(group, must_not_run, NULL), -ECANCELED);
    CHECK_LE(weir_group_destroy(group), 0);
    return -ECANCELED;
}

POOL_TEST(cancel, work_that_cancelled_code_makes_never_starts)
{
    cancel_everywhere(workers, start_work_once_cancelled);
}

static int cancel_children(void *unused)
{
    counter started = 0;
    weir_task *child = spawn(NULL, sleep_until_cancelled, &started);
    weir_task *sibling = spawn(NULL, expect_no_cancellation, NULL);
    weir_group *group = make_group((weir_group_options){0});
    spawn_members(group, 1, sleep_until_cancelled, &started);
    await_count(&started, 2);
    weir_task_cancel(child);
    weir_group_cancel(group);
    CHECK_EQ(weir_join(child), -ECANCELED);
    CHECK_EQ(weir_group_destroy(group), -ECANCELED);
    CHECK_EQ(weir_join(sibling), 0);
    return expect_no_cancellation(unused);
}

POOL_TEST(cancel, flows_neither_up_nor_sideways)
{
    run_everywhere(workers, cancel_children, NULL);
}

typedef struct {
    weir_group *group;
    weir_task *orphan;
    latch gate, ready;
} estate;

static int outlast_the_spawner(void *gate)
{
    await_open(gate);
    return expect_no_cancellation(NULL);
}

static int add_a_member_then_sleep(void *arg)
{
    estate *left = arg;
    spawn_members(left->group, 1, outlast_the_spawner, &left->gate);
    return sleep_until_cancelled(&left->ready);
}

POOL_TEST(cancel, reaches_a_member_from_its_group_and_not_from_its_spawner)
{
    weir_pool *pool = make_pool(workers);
    estate left = {.group = make_group((weir_group_options){.pool = pool})};
    cancel_its_task(&(doomed_call){contexts, pool, add_a_member_then_sleep, &left, &left.ready});
    open_latch(&left.gate);
    CHECK_EQ(weir_group_destroy(left.group), 0);
    destroy_pool(pool);
}

static int leave_work_behind(void *arg)
{
    estate *left = arg;
    left->orphan = spawn(NULL, sleep_until_cancelled, &left->ready);
    left->group = make_group((weir_group_options){0});
    spawn_members(left->group, 1, sleep_until_cancelled, &left->ready);
    return 0;
}

static int leave_work_behind_a_timeout(void *left)
{
    return weir_within(AN_HOUR, leave_work_behind, left);
}

POOL_TEST(cancel, reaches_work_whose_maker_has_returned)
{
    weir_pool *pool = make_pool(workers);
    weir_group *outer = make_group((weir_group_options){.pool = pool});
    estate left = {0};
    spawn_members(outer, 1, leave_work_behind_a_timeout, &left);
    CHECK_EQ(weir_group_wait(outer), 0);
    hold_until_count(&left.ready, 2);
    weir_group_cancel(outer);
    CHECK_EQ(weir_group_destroy(outer), 0);
    CHECK_EQ(weir_join(left.orphan), -ECANCELED);
    CHECK_EQ(weir_group_destroy(left.group), -ECANCELED);
    destroy_pool(pool);
}

/* ---- Shields ---- */

static int clean_up_slowly(void *done)
{
    CHECK_EQ(expect_no_cancellation(NULL), 0);
    CHECK_EQ(run_as_task(NULL, expect_no_cancellation, NULL), 0);
    CHECK_EQ(weir_blocking(expect_no_cancellation, NULL), 0);
    CHECK_EQ(weir_within(WEIR_US(100), sleep_an_hour, NULL), -ETIMEDOUT);
    open_latch(done);
    return FAILURE;
}

static int clean_up_behind_a_shield(void *ready)
{
    await_cancellation(ready);
    latch done = 0;
    CHECK_EQ(weir_shield(clean_up_slowly, &done), FAILURE);
    CHECK(is_open(&done));
    CHECK(weir_cancelled());
    return -ECANCELED;
}

POOL_TEST(shield, lets_cancelled_code_wait_and_start_work)
{
    cancel_everywhere(workers, clean_up_behind_a_shield);
}

typedef struct {
    counter started, cleaned;
} crowd;

static int count_after_a_sleep(void *count)
{
    return weir_sleep(WEIR_MS(2)) | count_call(count);
}

static int sleep_then_clean_up(void *arg)
{
    crowd *all = arg;
    int status = sleep_until_cancelled(&all->started);
    CHECK_EQ(weir_shield(count_after_a_sleep, &all->cleaned), 0);
    return status;
}

static int own_a_crew(void *ready)
{
    crowd all = {0};
    weir_task *task = spawn(NULL, sleep_then_clean_up, &all);
    weir_group *group = make_group((weir_group_options){0});
    spawn_members(group, 2, sleep_then_clean_up, &all);
    await_count(&all.started, 3);
    open_latch(ready);
    CHECK_EQ(weir_join(task), -ECANCELED);
    CHECK_LE(1, count_of(&all.cleaned));
    CHECK_EQ(weir_group_destroy(group), -ECANCELED);
    CHECK_EQ(count_of(&all.cleaned), 3);
    return -ECANCELED;
}

POOL_TEST(shield, the_wait_of_a_cancelled_owner_outlasts_the_cleanup)
{
    weir_pool *pool = make_pool(workers);
    FOR_EACH (context, where, contexts) {
        latch ready = 0;
        cancel_its_task(&(doomed_call){where, pool, own_a_crew, &ready, &ready});
    }
    destroy_pool(pool);
}

static int acquire_behind_a_shield(void *semaphore)
{
    return weir_shield(acquire_permit, semaphore);
}

POOL_TEST(shield, a_wait_behind_it_sleeps_through_cancellation)
{
    weir_pool *pool = make_pool(workers);
    weir_semaphore *semaphore = make_semaphore(0);
    weir_task *task = spawn(pool, acquire_behind_a_shield, semaphore);
    hold_until_suspended(pool, 1);
    weir_task_cancel(task);
    CHECK_EQ(weir_task_wait(task, WEIR_MS(2)), -ETIMEDOUT);
    weir_semaphore_release(semaphore);
    CHECK_EQ(weir_join(task), 0);
    weir_semaphore_destroy(semaphore);
    destroy_pool(pool);
}

/* ---- weir_within ---- */

static int return_once_cancelled(void *status)
{
    hold_until_cancelled();
    return return_int_at(status);
}

static int sleep_within_an_hour(void *unused)
{
    (void)unused;
    CHECK_EQ(weir_within(AN_HOUR, sleep_an_hour, NULL), -ECANCELED);
    return -ECANCELED;
}

static int time_out_inside(void *unused)
{
    CHECK_EQ(weir_within(WEIR_US(100), sleep_an_hour, NULL), -ETIMEDOUT);
    return expect_no_cancellation(unused);
}

static int try_each_way_to_end(void *unused)
{
    CHECK_EQ(weir_within(WEIR_FOREVER, expect_no_cancellation, NULL), 0);
    CHECK_EQ(weir_within(WEIR_FOREVER - 1, expect_no_cancellation, NULL), 0);
    CHECK_EQ(weir_within(AN_HOUR, fail, NULL), FAILURE);
    CHECK_EQ(weir_within(AN_HOUR, return_int_at, &(int){-ECANCELED}), -ECANCELED);

    weir_time start = weir_now();
    CHECK_EQ(weir_within(WEIR_US(300), return_once_cancelled, &(int){-ECANCELED}), -ETIMEDOUT);
    CHECK_LE(start + WEIR_US(300), weir_now());
    CHECK_EQ(weir_within(WEIR_US(100), return_once_cancelled, &(int){0}), 0);
    CHECK_EQ(weir_within(WEIR_US(100), return_once_cancelled, &(int){FAILURE}), FAILURE);

    CHECK_EQ(weir_within(0, succeed, NULL), 0);
    CHECK_EQ(weir_within(0, sleep_an_hour, NULL), -ETIMEDOUT);
    CHECK_EQ(weir_within(INT64_MIN, sleep_an_hour, NULL), -ETIMEDOUT);

    CHECK_EQ(weir_within(WEIR_US(100), sleep_within_an_hour, NULL), -ETIMEDOUT);
    CHECK_EQ(weir_within(AN_HOUR, time_out_inside, NULL), 0);
    return expect_no_cancellation(unused);
}

POOL_TEST(within, gives_etimedout_only_when_its_own_timeout_cut_the_call_short)
{
    run_everywhere(workers, try_each_way_to_end, NULL);
}

/* ---- While every worker computes ---- */

static weir_token *interrupt_token;

static void cancel_on_signal(int number)
{
    (void)number;
    errno = EDOM;
    weir_token_cancel(interrupt_token); /* NOLINT(bugprone-signal-handler): documented as safe */
    CHECK_EQ(errno, EDOM);              /* NOLINT(bugprone-signal-handler) */
    errno = 0;
}

static int never_ask(int64_t index, void *started)
{
    stagger((int)(index % 4));
    return count_call(started);
}

typedef struct {
    weir_for_options options;
    counter started, lanes;
} endless_loop;

static int loop_without_end(void *arg)
{
    endless_loop *loop = arg;
    return weir_for(0, INT64_MAX, never_ask, &loop->started, &loop->options);
}

POOL_TEST(cancel, a_timeout_stops_a_loop_whose_bodies_never_ask)
{
    weir_pool *pool = make_pool(workers);
    endless_loop loop = {.options = {.pool = pool, .timeout = WEIR_MS(5)}};
    CHECK_EQ(run_as_task(pool, loop_without_end, &loop), -ETIMEDOUT);
    CHECK_EQ(loop_without_end(&loop), -ETIMEDOUT);
    destroy_pool(pool);
}

/* No body waits, so each lane keeps a worker computing. */
static int enter_lane(int lane, void *started, void **local)
{
    (void)lane;
    endless_loop *loop = (endless_loop *)((char *)started - offsetof(endless_loop, started));
    *local = started;
    return count_call(&loop->lanes);
}

POOL_TEST(cancel, so_does_a_token_from_a_signal_handler)
{
    weir_pool *pool = make_pool(workers);
    interrupt_token = make_token();
    CHECK_EQ(sigaction(SIGINT, &(struct sigaction){.sa_handler = cancel_on_signal}, NULL), 0);
    endless_loop loop = {
        .options = {.pool = pool, .token = interrupt_token, .local_init = enter_lane}};
    weir_task *task = spawn(pool, loop_without_end, &loop);
    hold_until_count(&loop.lanes, workers);
    hold_until_count(&loop.started, 1000);
    CHECK_EQ(raise(SIGINT), 0);
    CHECK_EQ(weir_join(task), -ECANCELED);
    weir_token_destroy(interrupt_token);
    destroy_pool(pool);
}

POOL_TEST(cancel, a_token_wakes_an_outside_thread_with_no_worker_to_help)
{
    weir_pool *pool = make_pool(workers);
    occupation busy;
    occupy_workers(&busy, pool, workers);
    latch ready = 0;
    doomed_call call = {contexts, pool, sleep_until_cancelled, &ready, &ready};
    doomed_loop loop = {&call, make_token()};
    outside_thread thread;
    start_blocked_thread(&thread, run_doomed_loop, &loop);
    hold_until_open(&ready);
    weir_token_cancel(loop.token);
    CHECK_EQ(join_thread(&thread), -ECANCELED);
    weir_token_destroy(loop.token);
    release_workers(&busy);
    destroy_pool(pool);
}

typedef struct {
    weir_token **tokens; /* one for each level */
    int levels;
    latch ready;
} token_nest;

static int sleep_under_tokens(int64_t index, void *arg)
{
    token_nest *nest = arg;
    (void)index;
    if (nest->levels-- == 0)
        return sleep_until_cancelled(&nest->ready);
    return weir_for(0, 1, sleep_under_tokens, nest,
                    &(weir_for_options){.token = nest->tokens[nest->levels]});
}

static int enter_token_nest(void *nest)
{
    return sleep_under_tokens(0, nest);
}

TEST(cancel, a_token_wakes_a_wait_at_any_depth_below_it_and_leaves_other_threads_asleep)
{
    enum { TOKENS = 100 };
    for (int levels = 1; levels < TOKENS; levels *= 3) {
        weir_token *tokens[TOKENS];
        for (int i = 0; i < TOKENS; i++)
            tokens[i] = make_token();
        token_nest nest = {tokens, levels, 0};
        outside_thread thread;
        start_blocked_thread(&thread, enter_token_nest, &nest);
        hold_until_open(&nest.ready);
        int id = count_of(&thread.kernel_id);
        int64_t before = thread_figure(id, "voluntary_ctxt_switches:");
        for (int i = levels; levels == 1 && i < TOKENS; i++) {
            weir_token_cancel(tokens[i]);
            hold_until_asleep(id);
        }
        /* Two tokens may have the same mark. */
        CHECK_LE(thread_figure(id, "voluntary_ctxt_switches:") - before, TOKENS / 4);
        weir_token_cancel(tokens[levels - 1]);
        CHECK_EQ(join_thread(&thread), -ECANCELED);
        for (int i = 0; i < TOKENS; i++)
            weir_token_destroy(tokens[i]);
    }
}

typedef struct {
    int levels;
    weir_group *group;
    weir_token *token; /* or NULL, to cancel the group */
} descent;

static int descend_beside_cancellations(void *arg)
{
    descent *self = arg;
    weir_group *unrelated = make_group((weir_group_options){0});
    weir_group_cancel(unrelated);
    (void)weir_group_destroy(unrelated);
    CHECK(!weir_cancelled());
    if (self->levels-- > 0)
        (void)weir_within(WEIR_SECONDS(1000), descend_beside_cancellations, self);
    else if (self->token)
        weir_token_cancel(self->token);
    else
        weir_group_cancel(self->group);
    CHECK(weir_cancelled());
    return -ECANCELED;
}

TEST(cancel, reaches_deep_code_that_has_asked_after_many_unrelated_ones)
{
    weir_token *token = make_token();
    for (int by_token = 0; by_token < 2; by_token++) {
        descent plan = {300, make_group((weir_group_options){.token = token}),
                        by_token ? token : NULL};
        spawn_members(plan.group, 1, descend_beside_cancellations, &plan);
        CHECK_EQ(weir_group_destroy(plan.group), -ECANCELED);
    }
    weir_token_destroy(token);
}
