/* callbacks.c: a lane's local state, progress reports and the loop's name. The probe checks each
 * lane's number and thread, and that it is made once and finished once. */
#include "probe.h"

#include <stdlib.h>
#include <string.h>

LOOP_TEST(locals, are_finished_however_the_loop_ends)
{
    const int outcomes[][2] = {
        {WEIR_BREAK, 0}, {WEIR_STOP, 0}, {FAILURE, FAILURE}, {CANCEL, -ECANCELED}};
    for (int i = 0; i < LENGTH_OF(outcomes); i++) {
        probe loop = {.with_locals = true, .action = outcomes[i][0]};
        CHECK_EQ(run_two_lanes(&loop, act_in_turn), outcomes[i][1]);
        CHECK_EQ(count_of(&loop.finishes), 2);
    }
}

static int meet_every_lane(probe *loop, int64_t index)
{
    meet(loop, loop->options.limit);
    return index % 100 == 0 ? weir_yield() : 0;
}

LOOP_TEST(locals, are_made_once_a_lane_and_finished_one_at_a_time)
{
    probe loop = {.end = 2000, .body = meet_every_lane, .with_locals = true, .options.limit = 12};
    check_completes(&loop);
    CHECK_EQ(count_of(&loop.finishes), 12);
}

static int await_the_end(probe *loop, int64_t index)
{
    (void)loop;
    await_should_exit(index);
    return 0;
}

LOOP_TEST(locals, a_failed_init_fails_the_loop_and_is_not_finished)
{
    for (int failing = 1; failing <= 3; failing++) {
        probe loop = {.end = 10, .body = await_the_end, .with_locals = true};
        loop.failing_init = loop.options.limit = failing;
        CHECK_EQ(run_probe(&loop), OTHER_FAILURE);
        CHECK_EQ(loop.result.failures, 1);
        CHECK_EQ(count_of(&loop.finishes), failing - 1);
        CHECK_LE(count_of(&loop.started), failing - 1);
    }
}

typedef struct {
    int64_t sums[4];
    int64_t total; /* not atomic: finishes come one at a time */
    gauge finishing;
} summation;

static int start_sum(int lane, void *arg, void **sum)
{
    *sum = &((summation *)arg)->sums[lane];
    return weir_sleep(WEIR_US(50));
}

static int add_index(int64_t index, void *sum)
{
    *(int64_t *)sum += index;
    return 0;
}

static void finish_sum(void *sum, void *arg)
{
    summation *work = arg;
    gauge_enter(&work->finishing);
    CHECK_EQ(weir_sleep(LINGER), 0);
    work->total += *(int64_t *)sum;
    gauge_leave(&work->finishing);
}

LOOP_TEST(locals, init_and_finish_may_wait)
{
    summation work = {0};
    weir_for_options options = {.limit = 4, .local_init = start_sum, .local_finish = finish_sum};
    CHECK_EQ(weir_for(0, 1000, add_index, &work, &options), 0);
    CHECK_EQ(work.total, 499500);
    CHECK_EQ(count_of(&work.finishing.peak), 1);
}

LOOP_TEST(locals, need_no_finish)
{
    summation work = {0};
    weir_for_options options = {.limit = 4, .local_init = start_sum};
    CHECK_EQ(weir_for(0, 1000, add_index, &work, &options), 0);
    CHECK_EQ(work.sums[0] + work.sums[1] + work.sums[2] + work.sums[3], 499500);
}

/* Not atomic, so TSan checks that reports do not overlap. */
typedef struct {
    uint64_t done, total;
} progress;

static void record_progress(uint64_t done, uint64_t total, void *arg)
{
    probe *loop = arg;
    progress *last = loop->context;
    CHECK_LE(last->done, done);
    CHECK_LE(done, total);
    *last = (progress){done, total};
    count_up(&loop->count);
}

LOOP_TEST(progress, the_last_report_counts_every_index)
{
    progress last = {0};
    probe loop = {.begin = -500, .end = 500, .context = &last};
    loop.options.on_progress = record_progress;
    check_completes(&loop);
    CHECK_EQ(last.done, 1000);
    CHECK_EQ(last.total, 1000);

    last = (progress){0};
    probe all = {.begin = INT64_MIN, .end = INT64_MAX, .range_body = accept_range};
    all.context = &last;
    all.options.on_progress = record_progress;
    CHECK_EQ(run_probe(&all), 0);
    CHECK_EQ(last.done, UINT64_MAX);
    CHECK_EQ(last.total, UINT64_MAX);
}

static int stop_after_a_report(probe *loop, int64_t index)
{
    (void)index;
    return is_open(&loop->count) ? WEIR_STOP : weir_sleep(LINGER);
}

POOL_TEST(progress, is_reported_meanwhile_but_seldom)
{
    progress last = {0};
    probe loop = {.end = INT64_MAX, .body = stop_after_a_report, .context = &last};
    loop.options = (weir_for_options){.pool = make_pool(workers), .on_progress = record_progress};
    weir_time start = weir_now();
    CHECK_EQ(run_probe(&loop), 0);
    CHECK_LE(2, count_of(&loop.count));
    CHECK_LE(count_of(&loop.count), 2 + (weir_now() - start) / WEIR_MS(50));
    CHECK_LE(last.done, count_of(&loop.started));
    CHECK_LE(count_of(&loop.started) - workers, last.done);
    destroy_pool(loop.options.pool);
}

static int sleep_until_ended(probe *loop, int64_t index)
{
    (void)index;
    return sleep_until_cancelled(&loop->count);
}

POOL_TEST(name, shows_in_the_dump)
{
    weir_pool *pool = make_pool(workers);
    probe loop = {.end = 2, .body = sleep_until_ended, .options = {.limit = 2, .name = "resize"}};
    weir_task *task = spawn(pool, run_loop, &loop);
    hold_until_count(&loop.count, 2);
    hold_until_suspended(pool, 2);

    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    CHECK_EQ(weir_pool_dump(pool, out), 0);
    CHECK_EQ(fclose(out), 0);
    CHECK(strstr(text, "resize"));
    free(text);

    weir_task_cancel(task);
    CHECK_EQ(weir_join(task), -ECANCELED);
    destroy_pool(pool);
}
