/* probe.c: the recording loop that probe.h describes. */
#include "probe.h"

#include <stdlib.h>

/* ---- Callers ---- */

typedef struct {
    void (*test)(void);
    latch started;
} call;

static int call_test(void *arg)
{
    call *pending = arg;
    open_latch(&pending->started);
    pending->test();
    return 0;
}

static int call_in_stolen_job(void *arg)
{
    call *pending = arg;
    weir_job job;
    weir_fork(&job, call_test, pending);
    await_open(&pending->started);
    CHECK(!weir_reclaim(&job));
    return job.status;
}

static int call_in_body(int64_t index, void *pending)
{
    return index == 1 ? call_test(pending) : 0;
}

void call_from_everywhere(int workers, void (*test)(void))
{
    weir_pool *pool = make_pool(workers);
    CHECK_EQ(weir_run(pool, call_test, &(call){.test = test}), 0);
    CHECK_EQ(run_as_task(pool, call_test, &(call){.test = test}), 0);
    CHECK_EQ(weir_run(pool, call_in_stolen_job, &(call){.test = test}), 0);
    weir_for_options options = {.pool = pool};
    CHECK_EQ(weir_for(0, 2, call_in_body, &(call){.test = test}, &options), 0);
    destroy_pool(pool);
}

/* ---- Lanes ---- */

typedef struct {
    probe *loop;
    int number;
    pthread_t thread;
    bool busy; /* not atomic, so TSan checks that a lane's calls are ordered */
} lane_state;

static int limit_of(const probe *loop)
{
    return loop->options.limit ? loop->options.limit : weir_pool_workers(loop->options.pool);
}

static int start_lane(int number, void *arg, void **local)
{
    probe *loop = arg;
    CHECK(number >= 0 && number < limit_of(loop) && number < PROBE_VISITS);
    CHECK_EQ(count_up(&loop->lanes_in_use[number]), 1);
    if (count_up(&loop->inits) == loop->failing_init)
        return OTHER_FAILURE;
    lane_state *lane = malloc(sizeof *lane);
    CHECK(lane);
    *lane = (lane_state){.loop = loop, .number = number, .thread = pthread_self()};
    *local = lane;
    return 0;
}

static void set_busy(lane_state *lane, bool busy)
{
    CHECK(pthread_equal(lane->thread, pthread_self()));
    CHECK(lane->busy != busy);
    lane->busy = busy;
}

static void finish_lane(void *local, void *arg)
{
    lane_state *lane = local;
    probe *loop = arg;
    CHECK(lane->loop == loop);
    set_busy(lane, true);
    gauge_enter(&loop->finishing);
    hold_briefly();
    gauge_leave(&loop->finishing);
    count_up(&loop->finishes);
    free(lane);
}

/* ---- Bodies ---- */

static int record(probe *loop, int64_t begin, int64_t end)
{
    CHECK(loop->begin <= begin && begin < end && end <= loop->end);
    gauge_enter(&loop->bodies);
    int position = count_up(&loop->started) - 1;
    if (position < PROBE_ORDER)
        loop->order[position] = begin;
    uint64_t last = (uint64_t)end - (uint64_t)loop->begin;
    for (uint64_t at = (uint64_t)begin - (uint64_t)loop->begin; at < last && at < PROBE_VISITS;
         at++)
        CHECK_EQ(count_up(&loop->visits[at]), 1);

    int status = 0;
    if (loop->range_body)
        status = loop->range_body(loop, begin, end);
    else if (loop->body)
        status = loop->body(loop, begin);
    gauge_leave(&loop->bodies);
    return status;
}

static int record_range(int64_t begin, int64_t end, void *loop)
{
    return record(loop, begin, end);
}

static int record_index(int64_t index, void *loop)
{
    return record(loop, index, index + 1);
}

static int record_lane_range(int64_t begin, int64_t end, void *local)
{
    lane_state *lane = local;
    set_busy(lane, true);
    int status = record(lane->loop, begin, end);
    set_busy(lane, false);
    return status;
}

static int record_lane_index(int64_t index, void *local)
{
    return record_lane_range(index, index + 1, local);
}

static void record_failure(int64_t index, int status, void *arg)
{
    probe *loop = arg;
    gauge_enter(&loop->reporting);
    int position = count_of(&loop->reported);
    if (position < PROBE_ORDER) {
        loop->failed[position] = index;
        loop->statuses[position] = status;
        hold_briefly();
    }
    count_up(&loop->reported);
    gauge_leave(&loop->reporting);
}

static void check_promises(const probe *loop, int status)
{
    CHECK_EQ(count_of(&loop->bodies.inside), 0);
    CHECK_LE(count_of(&loop->bodies.peak), limit_of(loop));
    CHECK_LE(count_of(&loop->reporting.peak), 1);
    CHECK_LE(count_of(&loop->finishing.peak), 1);
    bool an_init_failed = loop->failing_init && loop->failing_init <= count_of(&loop->inits);
    CHECK_EQ(count_of(&loop->finishes), count_of(&loop->inits) - an_init_failed);
    CHECK(status == 0 || !loop->result.completed);
    CHECK(!(loop->result.broke && loop->result.completed));
    if (an_init_failed)
        return;
    CHECK_EQ(loop->result.failures, count_of(&loop->reported));
    if (loop->result.failures > 0) {
        CHECK_EQ(status, loop->statuses[0]);
        CHECK_EQ(loop->result.failed_index, loop->failed[0]);
    }
}

int run_probe(probe *loop)
{
    weir_for_options options = loop->options;
    options.on_failure = record_failure;
    options.result = &loop->result;
    /* Stale values, which the loop must overwrite. */
    loop->result = (weir_for_result){.completed = true, .broke = true, .failures = 99};
    if (loop->with_locals) {
        options.local_init = start_lane;
        options.local_finish = finish_lane;
    }
    int status;
    if (loop->range_body)
        status =
            weir_for_range(loop->begin, loop->end,
                           loop->with_locals ? record_lane_range : record_range, loop, &options);
    else
        status = weir_for(loop->begin, loop->end,
                          loop->with_locals ? record_lane_index : record_index, loop, &options);
    check_promises(loop, status);
    return status;
}

int run_loop(void *loop)
{
    return run_probe(loop);
}

void check_visited(const probe *loop, int64_t begin, int64_t end)
{
    for (int64_t index = begin; index < end && index - loop->begin < PROBE_VISITS; index++)
        CHECK_EQ(count_of(&loop->visits[index - loop->begin]), 1);
}

void check_completes(probe *loop)
{
    CHECK_EQ(run_probe(loop), 0);
    CHECK(loop->result.completed);
    check_visited(loop, loop->begin, loop->end);
}

/* ---- Forcing an order ---- */

int take_action(probe *loop, int action)
{
    if (action != CANCEL)
        return action;
    weir_token_cancel(loop->options.token);
    return 0;
}

void meet(probe *loop, int parties)
{
    count_up(&loop->met);
    await_count(&loop->met, parties);
}

void await_should_exit(int64_t index)
{
    while (!weir_for_should_exit(index))
        await_briefly();
}

typedef struct {
    int (*body)(probe *loop, int64_t index);
} lane_body;

static int meet_then_run(probe *loop, int64_t index)
{
    meet(loop, 2);
    return ((lane_body *)loop->context)->body(loop, index);
}

int run_two_lanes(probe *loop, int (*body)(probe *loop, int64_t index))
{
    lane_body inner = {body};
    loop->end = 10;
    loop->body = meet_then_run;
    loop->context = &inner;
    loop->options.limit = 2;
    loop->options.token = make_token();
    int status = run_probe(loop);
    weir_token_destroy(loop->options.token);
    loop->context = NULL;
    return status;
}

int act_in_turn(probe *loop, int64_t index)
{
    if (index == 0)
        return take_action(loop, loop->action);
    if (index != 5)
        return 0;
    await_should_exit(index);
    return take_action(loop, loop->second_action);
}

int act_at_last(probe *loop, int64_t index)
{
    return index == loop->end - 1 ? take_action(loop, loop->action) : 0;
}

int act_in_range_of_550(probe *loop, int64_t begin, int64_t end)
{
    if (begin > 550 || end <= 550)
        return 0;
    loop->count = (int)begin;
    return take_action(loop, loop->action);
}

int accept_range(probe *loop, int64_t begin, int64_t end)
{
    (void)loop, (void)begin, (void)end;
    return 0;
}

int index_must_not_run(int64_t index, void *unused)
{
    (void)index;
    return must_not_run(unused);
}
