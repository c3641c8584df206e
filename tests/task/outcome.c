/* outcome.c: what a group makes of failures, successes, timeouts and tokens. */
#include "contexts.h"

static int fail_otherwise_once_cancelled(void *ready)
{
    await_cancellation(ready);
    return OTHER_FAILURE;
}

static int succeed_once_cancelled(void *ready)
{
    await_cancellation(ready);
    return 0;
}

/* Returns once that many members have opened the latch that is their argument. */
static void start_members(weir_group *group, int count, weir_fn *fn, counter *started)
{
    int target = count_of(started) + count;
    spawn_members(group, count, fn, started);
    await_count(started, target);
}

static int fail_among_siblings(void *unused)
{
    weir_group *group = make_group((weir_group_options){0});
    counter started = 0;
    start_members(group, 5, sleep_until_cancelled, &started);
    start_members(group, 2, fail_otherwise_once_cancelled, &started);
    spawn_members(group, 1, fail, NULL);
    CHECK_EQ(weir_group_wait(group), FAILURE);
    CHECK_EQ(weir_group_spawn(group, must_not_run, NULL), -ECANCELED);
    CHECK_EQ(weir_group_destroy(group), FAILURE);
    CHECK(!weir_cancelled());
    return succeed(unused);
}

POOL_TEST(outcome, the_first_failure_cancels_the_other_members_but_not_the_owner)
{
    run_everywhere(workers, fail_among_siblings, NULL);
}

POOL_TEST(outcome, a_failure_skips_the_backlog)
{
    weir_pool *pool = make_pool(workers);
    occupation busy;
    occupy_workers(&busy, pool, workers);
    weir_group *group = make_group((weir_group_options){.pool = pool, .limit = 1});
    spawn_members(group, 1, fail, NULL);
    spawn_members(group, 20, must_not_run, NULL);
    release_workers(&busy);
    CHECK_EQ(weir_group_destroy(group), FAILURE);
    destroy_pool(pool);
}

POOL_TEST(outcome, a_real_failure_outranks_the_cancellation_that_came_first)
{
    weir_pool *pool = make_pool(workers);
    weir_group *group = make_group((weir_group_options){.pool = pool});
    counter started = 0;
    start_members(group, 5, sleep_until_cancelled, &started);
    start_members(group, 1, fail_otherwise_once_cancelled, &started);
    weir_group_cancel(group);
    CHECK_EQ(weir_group_destroy(group), OTHER_FAILURE);
    destroy_pool(pool);
}

POOL_TEST(outcome, ecanceled_from_a_member_that_was_not_cancelled_is_a_failure)
{
    weir_pool *pool = make_pool(workers);
    weir_group *group = make_group((weir_group_options){.pool = pool});
    counter started = 0;
    start_members(group, 1, fail_otherwise_once_cancelled, &started);
    int status = -ECANCELED;
    spawn_members(group, 1, return_int_at, &status);
    CHECK_EQ(weir_group_destroy(group), -ECANCELED);
    destroy_pool(pool);
}

POOL_TEST(outcome, cancellation_that_cuts_nothing_short_is_no_error_but_lasts)
{
    weir_pool *pool = make_pool(workers);
    for (int keep_going = 0; keep_going < 2; keep_going++) {
        weir_group *group =
            make_group((weir_group_options){.pool = pool, .keep_going = keep_going});
        counter started = 0;
        start_members(group, 3, succeed_once_cancelled, &started);
        weir_group_cancel(group);
        weir_group_cancel(group);
        CHECK_EQ(weir_group_wait(group), 0);
        CHECK_EQ(weir_group_spawn(group, must_not_run, NULL), -ECANCELED);
        int status = weir_group_destroy(group);
        CHECK(status == 0 || status == -ECANCELED);
    }
    destroy_pool(pool);
}

static int sleep_then_count(void *count)
{
    CHECK_EQ(sleep_briefly(NULL), 0);
    return count_call(count);
}

POOL_TEST(outcome, keep_going_runs_every_member_and_starts_afresh_after_a_wait)
{
    weir_pool *pool = make_pool(workers);
    weir_group *group =
        make_group((weir_group_options){.pool = pool, .limit = 1, .keep_going = true});
    int statuses[] = {FAILURE, 0, OTHER_FAILURE, 0};
    for (int i = 0; i < LENGTH_OF(statuses); i++) {
        counter ended = 0;
        spawn_members(group, 1, return_int_at, &statuses[i]);
        spawn_members(group, 5, sleep_then_count, &ended);
        spawn_members(group, statuses[i] != 0, fail, NULL);
        CHECK_EQ(weir_group_wait(group), statuses[i]);
        CHECK_EQ(count_of(&ended), 5);
    }
    CHECK_EQ(weir_group_destroy(group), 0);
    destroy_pool(pool);
}

/* ---- on_failure ---- */

typedef struct {
    gauge level;
    bool waits;
    int calls, sum; /* not atomic: calls never overlap */
} failure_log;

static void log_failure(void *member_arg, int status, void *arg)
{
    failure_log *log = arg;
    gauge_enter(&log->level);
    CHECK_EQ(*(const int *)member_arg, status);
    log->calls++;
    log->sum += status;
    if (log->waits)
        await_briefly();
    else
        stagger(status);
    gauge_leave(&log->level);
}

POOL_TEST(outcome, on_failure_hears_of_each_one_at_a_time_even_if_it_waits)
{
    weir_pool *pool = make_pool(workers);
    for (int waits = 0; waits < 2; waits++) {
        failure_log log = {.waits = waits};
        weir_group *group = make_group((weir_group_options){
            .pool = pool, .keep_going = true, .on_failure = log_failure, .arg = &log});
        for (int status = 0; status <= 100; status++) {
            submit_member((weir_task_spec){
                .fn = return_int_at, .arg = &status, .arg_size = sizeof status, .group = group});
        }
        CHECK_LE(1, weir_group_destroy(group));
        CHECK_EQ(log.calls, 100);
        CHECK_EQ(log.sum, 5050);
        CHECK_EQ(count_of(&log.level.peak), 1);
    }
    destroy_pool(pool);
}

POOL_TEST(outcome, on_failure_does_not_hear_of_cancelled_members)
{
    weir_pool *pool = make_pool(workers);
    failure_log log = {0};
    weir_group *group =
        make_group((weir_group_options){.pool = pool, .on_failure = log_failure, .arg = &log});
    counter started = 0;
    start_members(group, 5, sleep_until_cancelled, &started);
    int status = FAILURE;
    spawn_members(group, 1, return_int_at, &status);
    CHECK_EQ(weir_group_destroy(group), FAILURE);
    CHECK_EQ(log.calls, 1);
    destroy_pool(pool);
}

/* ---- Races ---- */

static int win_a_race(void *unused)
{
    weir_group *race = make_group((weir_group_options){.first_success = true});
    counter started = 0;
    start_members(race, 3, sleep_until_cancelled, &started);
    start_members(race, 1, fail_otherwise_once_cancelled, &started);
    CHECK_EQ(weir_join(submit((weir_task_spec){.fn = fail, .group = race})), FAILURE);
    spawn_members(race, 1, sleep_briefly, NULL);
    CHECK_EQ(weir_group_destroy(race), 0);
    return succeed(unused);
}

POOL_TEST(outcome, a_success_wins_a_race_whatever_fails_before_or_after)
{
    run_everywhere(workers, win_a_race, NULL);
}

POOL_TEST(outcome, a_race_that_none_wins_gives_its_first_failure_or_its_cancellation)
{
    weir_pool *pool = make_pool(workers);
    weir_group_options options = {.pool = pool, .limit = 1, .first_success = true};
    weir_group *race = make_group(options);
    int status = OTHER_FAILURE;
    spawn_members(race, 1, return_int_at, &status);
    spawn_members(race, 3, fail, NULL);
    CHECK_EQ(weir_group_destroy(race), OTHER_FAILURE);

    race = make_group(options);
    counter started = 0;
    start_members(race, 1, sleep_until_cancelled, &started);
    weir_group_cancel(race);
    CHECK_EQ(weir_group_destroy(race), -ECANCELED);
    destroy_pool(pool);
}

/* ---- Timeouts and tokens ---- */

static void expect_timeout(weir_pool *pool, weir_fn *fn, int members)
{
    counter started = 0;
    /* A deadline that comes before a member starts shows too little, so allow it longer. */
    for (weir_time timeout = WEIR_MS(2); !is_open(&started); timeout *= 2) {
        weir_time start = weir_now();
        weir_group *group = make_group((weir_group_options){.pool = pool, .timeout = timeout});
        for (int i = 0; i < members; i++) {
            int status = weir_group_spawn(group, fn, &started);
            CHECK(status == 0 || status == -ECANCELED);
        }
        int status = weir_group_destroy(group);
        CHECK(status == -ETIMEDOUT || !is_open(&started));
        CHECK_LE(start + timeout, weir_now());
    }
}

POOL_TEST(outcome, a_timeout_reaches_members_that_sleep_or_fill_every_worker)
{
    weir_pool *pool = make_pool(workers);
    expect_timeout(pool, sleep_until_cancelled, 10);
    expect_timeout(pool, compute_until_cancelled, 2 * workers);
    destroy_pool(pool);
}

POOL_TEST(outcome, a_timeout_counts_from_creation_and_may_be_huge)
{
    weir_pool *pool = make_pool(workers);
    weir_group *group = make_group((weir_group_options){.pool = pool, .timeout = WEIR_MS(1)});
    hold_for(WEIR_MS(1));
    CHECK_EQ(weir_group_wait(group), 0);
    CHECK_EQ(weir_group_spawn(group, must_not_run, NULL), -ECANCELED);
    int status = weir_group_destroy(group);
    CHECK(status == 0 || status == -ETIMEDOUT);

    static const weir_time timeouts[] = {AN_HOUR, WEIR_FOREVER - 1, WEIR_FOREVER};
    FOR_EACH (weir_time, timeout, timeouts) {
        group = make_group((weir_group_options){.pool = pool, .timeout = *timeout});
        spawn_members(group, 3, sleep_briefly, NULL);
        CHECK_EQ(weir_group_destroy(group), 0);
    }
    destroy_pool(pool);
}

POOL_TEST(outcome, one_token_cancels_groups_of_many_pools_now_and_later)
{
    weir_pool *pools[] = {make_pool(workers), make_pool(1)};
    weir_token *token = make_token();
    weir_group *groups[6];
    counter started = 0;
    for (int i = 0; i < LENGTH_OF(groups); i++) {
        groups[i] = make_group((weir_group_options){.pool = pools[i % 2], .token = token});
        start_members(groups[i], 3, sleep_until_cancelled, &started);
    }
    weir_token_cancel(token);
    weir_token_cancel(token);
    for (int i = 0; i < LENGTH_OF(groups); i++)
        CHECK_EQ(weir_group_destroy(groups[i]), -ECANCELED);

    weir_group *late = make_group((weir_group_options){.pool = pools[0], .token = token});
    CHECK_EQ(weir_group_spawn(late, must_not_run, NULL), -ECANCELED);
    int status = weir_group_destroy(late);
    CHECK(status == 0 || status == -ECANCELED);
    weir_token_destroy(token);
    destroy_pool(pools[0]);
    destroy_pool(pools[1]);
}

POOL_TEST(outcome, a_token_spares_the_groups_of_another)
{
    weir_pool *pool = make_pool(workers);
    weir_token *spared = make_token();
    weir_group *bystanders = make_group((weir_group_options){.pool = pool, .token = spared});
    weir_semaphore *semaphore = make_semaphore(0);
    spawn_members(bystanders, 1, acquire_permit, semaphore);
    for (int round = 0; round < 20; round++) {
        latch ready = 0;
        cancel_its_groups_token(
            &(doomed_call){contexts, pool, sleep_until_cancelled, &ready, &ready});
    }
    weir_semaphore_release(semaphore);
    CHECK_EQ(weir_group_destroy(bystanders), 0);
    weir_semaphore_destroy(semaphore);
    weir_token_destroy(spared);
    destroy_pool(pool);
}

/* ---- first_to_end ---- */

/* It ends only once the race is over, and with a status that must not count. */
static int lose_with(void *status)
{
    CHECK_EQ(weir_sleep(AN_HOUR), -ECANCELED);
    return *(const int *)status;
}

static int race_to_any_end(void *unused)
{
    static const int statuses[] = {0, FAILURE, -ECANCELED};
    FOR_EACH (int, status, statuses) {
        weir_group *race = make_group((weir_group_options){.first_to_end = true});
        spawn_members(race, 1, lose_with, &(int){0});
        spawn_members(race, 1, lose_with, &(int){OTHER_FAILURE});
        spawn_members(race, 1, return_int_at, (void *)status);
        CHECK_EQ(weir_group_wait(race), *status);
        CHECK_EQ(weir_group_spawn(race, must_not_run, NULL), -ECANCELED);
        CHECK_EQ(weir_group_destroy(race), *status);
    }
    return succeed(unused);
}

POOL_TEST(first_to_end, the_first_end_cancels_the_rest_and_gives_its_status)
{
    run_everywhere(workers, race_to_any_end, NULL);
}

POOL_TEST(first_to_end, is_not_won_by_a_member_that_was_cancelled)
{
    weir_pool *pool = make_pool(workers);
    counter started = 0;
    weir_group *race = make_group((weir_group_options){.pool = pool, .first_to_end = true});
    weir_task *withdrawn =
        submit((weir_task_spec){.fn = sleep_until_cancelled, .arg = &started, .group = race});
    weir_task_cancel(withdrawn);
    CHECK_EQ(weir_join(withdrawn), -ECANCELED);
    spawn_members(race, 1, fail, NULL);
    CHECK_EQ(weir_group_destroy(race), FAILURE);

    race =
        make_group((weir_group_options){.pool = pool, .first_to_end = true, .timeout = WEIR_MS(2)});
    (void)weir_group_spawn(race, sleep_until_cancelled, &started);
    CHECK_EQ(weir_group_destroy(race), -ETIMEDOUT);
    destroy_pool(pool);
}
