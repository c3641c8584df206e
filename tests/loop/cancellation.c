/* cancellation.c: tokens, timeouts and cancellation from above. A loop reports them only if they
 * cut short work that had to run. */
#include "probe.h"

#include <signal.h>

LOOP_TEST(cancellation, beforehand_nothing_runs)
{
    probe loop = {.end = 10, .with_locals = true, .options.token = make_token()};
    weir_token_cancel(loop.options.token);
    CHECK_EQ(run_probe(&loop), -ECANCELED);
    CHECK_EQ(count_of(&loop.started), 0);
    CHECK_EQ(count_of(&loop.inits), 0);
    CHECK_EQ(loop.result.failures, 0);
    weir_token_destroy(loop.options.token);
}

LOOP_TEST(cancellation, meanwhile_running_bodies_end_first)
{
    for (int owns_up = 0; owns_up < 2; owns_up++) {
        probe loop = {.action = CANCEL, .second_action = owns_up ? -ECANCELED : 0};
        CHECK_EQ(run_two_lanes(&loop, act_in_turn), -ECANCELED);
        CHECK_EQ(count_of(&loop.started), 2);
        CHECK_EQ(loop.result.failures, 0);
        CHECK(!weir_cancelled());
    }
}

LOOP_TEST(cancellation, during_the_last_body_is_too_late)
{
    probe loop = {.end = 10, .body = act_at_last, .action = CANCEL};
    loop.options = (weir_for_options){.limit = 1, .token = make_token()};
    check_completes(&loop);
    weir_token_destroy(loop.options.token);
}

enum { RELAY_INDICES = 64 };

typedef struct {
    weir_token *token;
    counter started;
} relay;

static int cancel_at_the_last_start(int64_t index, void *arg)
{
    (void)index;
    relay *race = arg;
    if (count_up(&race->started) == RELAY_INDICES)
        weir_token_cancel(race->token);
    return 0;
}

/* Leaves the other lane time to take even the chunk that this one began with. */
static int start_first_lane_late(int lane, void *arg, void **local)
{
    relay *race = *local = arg;
    for (int naps = 0; lane == 0 && naps < 20 && count_of(&race->started) < RELAY_INDICES; naps++)
        await_briefly();
    return 0;
}

LOOP_TEST(cancellation, of_a_lane_whose_indices_others_ran_cuts_nothing_short)
{
    for (int round = 0; round < 3; round++) {
        relay race = {.token = make_token()};
        weir_for_options options = {.limit = 2, .token = race.token};
        /* The first round teaches weir that the body is quick, so that chunks start large. */
        options.local_init = round > 0 ? start_first_lane_late : NULL;
        CHECK_EQ(weir_for(0, RELAY_INDICES, cancel_at_the_last_start, &race, &options), 0);
        weir_token_destroy(race.token);
    }
}

static int cancel_and_give_up(probe *loop, int64_t index)
{
    (void)index;
    weir_token_cancel(loop->options.token);
    return weir_sleep(AN_HOUR);
}

LOOP_TEST(cancellation, a_last_body_that_gives_up_was_cut_short)
{
    probe loop = {.end = 1, .body = cancel_and_give_up, .options.token = make_token()};
    CHECK_EQ(run_probe(&loop), -ECANCELED);
    CHECK_EQ(loop.result.failures, 0);
    weir_token_destroy(loop.options.token);
}

LOOP_TEST(cancellation, after_break_or_stop_cuts_nothing_short)
{
    for (int stop = 0; stop < 2; stop++) {
        probe loop = {.action = stop ? WEIR_STOP : WEIR_BREAK, .second_action = CANCEL};
        CHECK_EQ(run_two_lanes(&loop, act_in_turn), 0);
        CHECK_EQ(loop.result.broke, !stop);
        CHECK(!loop.result.completed);
    }
}

static int give_up_when_unneeded(probe *loop, int64_t index)
{
    int status = act_in_turn(loop, index);
    return index == 5 ? weir_sleep(AN_HOUR) : status;
}

LOOP_TEST(cancellation, of_a_body_above_the_break_cuts_nothing_short)
{
    probe loop = {.action = WEIR_BREAK, .second_action = CANCEL};
    CHECK_EQ(run_two_lanes(&loop, give_up_when_unneeded), 0);
    CHECK(loop.result.broke);
}

/* Indices 1 to 4 last until the token is cancelled, so two lanes cannot run them all. */
static int cancel_below_break(probe *loop, int64_t index)
{
    if (index == 5)
        return WEIR_BREAK;
    await_should_exit(index == 0 ? 9 : index);
    return take_action(loop, CANCEL);
}

LOOP_TEST(cancellation, that_skips_indices_below_a_break_is_reported)
{
    CHECK_EQ(run_two_lanes(&(probe){0}, cancel_below_break), -ECANCELED);
}

static int sleep_an_hour(probe *loop, int64_t index)
{
    (void)loop, (void)index;
    return weir_sleep(AN_HOUR);
}

static int compute_until_told(probe *loop, int64_t index)
{
    (void)loop;
    while (!weir_for_should_exit(index))
        hold_briefly();
    return 0;
}

/* Loops that only cancellation ends, and that leave no worker free to deliver it. */
static const struct {
    int (*body)(probe *loop, int64_t index);
    int (*range_body)(probe *loop, int64_t begin, int64_t end);
} endless[] = {
    {NULL, NULL}, {compute_until_told, NULL}, {sleep_an_hour, NULL}, {NULL, accept_range}};

static void make_endless(probe *loop, int kind)
{
    loop->end = INT64_MAX;
    loop->body = endless[kind].body;
    loop->range_body = endless[kind].range_body;
    loop->options.max_grain = loop->range_body ? 100 : 0;
}

LOOP_TEST(cancellation, a_timeout_stops_any_kind_of_body)
{
    for (int kind = 0; kind < LENGTH_OF(endless); kind++) {
        probe loop = {.options.timeout = WEIR_MS(2)};
        make_endless(&loop, kind);
        weir_time start = weir_now();
        CHECK_EQ(run_probe(&loop), -ETIMEDOUT);
        CHECK_LE(WEIR_MS(2), weir_now() - start);
        CHECK_EQ(loop.result.failures, 0);
    }
}

LOOP_TEST(cancellation, a_timeout_that_cuts_nothing_short_is_not_reported)
{
    check_completes(&(probe){.end = 100, .options.timeout = AN_HOUR});

    /* On a loaded machine the time may be up before the only body starts. */
    probe loop = {.end = 1, .body = compute_until_told, .options.timeout = WEIR_MS(2)};
    int status = run_probe(&loop);
    CHECK_EQ(status, count_of(&loop.started) ? 0 : -ETIMEDOUT);
    CHECK_EQ(loop.result.completed, status == 0);
}

static _Atomic(weir_token *) signalled_token;

static void cancel_on_signal(int signal_number)
{
    (void)signal_number;
    weir_token_cancel(signalled_token); /* NOLINT(bugprone-signal-handler): documented as safe */
}

POOL_TEST(cancellation, a_signal_handler_stops_a_loop_on_busy_workers)
{
    weir_pool *pool = make_pool(workers);
    CHECK_EQ(sigaction(SIGUSR1, &(struct sigaction){.sa_handler = cancel_on_signal}, NULL), 0);
    for (int kind = 0; kind < LENGTH_OF(endless); kind++) {
        probe loop = {.with_locals = true, .options.token = make_token()};
        make_endless(&loop, kind);
        signalled_token = loop.options.token;
        weir_task *task = spawn(pool, run_loop, &loop);
        hold_until_count(&loop.inits, workers);
        CHECK_EQ(raise(SIGUSR1), 0);
        CHECK_EQ(weir_join(task), -ECANCELED);
        weir_token_destroy(loop.options.token);
    }
    destroy_pool(pool);
}

POOL_TEST(cancellation, flows_down_from_the_calling_task)
{
    weir_pool *pool = make_pool(workers);
    for (int kind = 0; kind < LENGTH_OF(endless); kind++) {
        probe loop = {0};
        make_endless(&loop, kind);
        weir_task *task = spawn(pool, run_loop, &loop);
        hold_until_open(&loop.started);
        weir_task_cancel(task);
        CHECK_EQ(weir_join(task), -ECANCELED);
        CHECK_EQ(loop.result.failures, 0);
    }
    destroy_pool(pool);
}

LOOP_TEST(cancellation, flows_down_from_an_outer_deadline)
{
    for (int kind = 0; kind < LENGTH_OF(endless); kind++) {
        probe loop = {.options.timeout = AN_HOUR};
        make_endless(&loop, kind);
        CHECK_EQ(weir_within(WEIR_MS(2), run_loop, &loop), -ETIMEDOUT);
    }
}

static int loop_once_cancelled(probe *outer, int64_t index)
{
    (void)index;
    weir_token_cancel(outer->options.token);
    CHECK_EQ(weir_for(0, 10, index_must_not_run, NULL, NULL), -ECANCELED);
    probe shielded = {.end = 10};
    CHECK_EQ(weir_shield(run_loop, &shielded), 0);
    check_visited(&shielded, 0, 10);
    return 0;
}

LOOP_TEST(cancellation, reaches_an_inner_loop_unless_it_is_shielded)
{
    probe loop = {.end = 1, .body = loop_once_cancelled, .options.token = make_token()};
    check_completes(&loop);
    weir_token_destroy(loop.options.token);
}
