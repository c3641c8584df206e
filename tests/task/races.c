/* races.c: a wake, a timeout, a cancellation and a free meet, thousands of times each. */
#include "contexts.h"

/* A wait that the test's thread both satisfies and interrupts. */
typedef struct {
    int round;
    weir_semaphore *semaphore;
    weir_channel *channel;
    int item;
    latch started;
} contest;

/* Odd rounds are lost to a timeout, and even ones to cancellation. */
static weir_time begin_contest(contest *race)
{
    open_latch(&race->started);
    return race->round % 2 ? 1 + race->round * 104729 % WEIR_US(40) : WEIR_FOREVER;
}

/* Returns whether the wait succeeded. */
static bool run_contest(weir_pool *pool, contest *race, weir_fn *wait, weir_fn *satisfy)
{
    weir_task *task = spawn(pool, wait, race);
    if (race->round % 8 != 0)
        spin_until_open(&race->started);
    stagger(race->round);
    if (race->round % 4 == 0)
        weir_task_cancel(task);
    CHECK_EQ(satisfy(race), 0);
    if (race->round % 4 == 2)
        weir_task_cancel(task);
    int status = weir_join(task);
    CHECK(status == 0 || status == (race->round % 2 ? -ETIMEDOUT : -ECANCELED));
    return status == 0;
}

static int contest_a_permit(void *arg)
{
    contest *race = arg;
    return weir_semaphore_acquire(race->semaphore, begin_contest(race));
}

static int grant_a_permit(void *arg)
{
    weir_semaphore_release(((contest *)arg)->semaphore);
    return 0;
}

POOL_TEST(race, a_permit_is_neither_lost_nor_doubled)
{
    weir_pool *pool = make_pool(workers);
    weir_semaphore *semaphore = make_semaphore(0);
    for (int round = 0; round < RACE_ROUNDS; round++) {
        contest race = {.round = round, .semaphore = semaphore};
        bool taken = run_contest(pool, &race, contest_a_permit, grant_a_permit);
        CHECK_EQ(take_all_permits(semaphore), !taken);
    }
    weir_semaphore_destroy(semaphore);
    destroy_pool(pool);
}

static int contest_an_item(void *arg)
{
    contest *race = arg;
    return weir_channel_receive(race->channel, &race->item, begin_contest(race));
}

static int hand_over_an_item(void *arg)
{
    contest *race = arg;
    return weir_channel_send(race->channel, &race->round, 0);
}

static int contest_a_slot(void *arg)
{
    contest *race = arg;
    return weir_channel_send(race->channel, &race->round, begin_contest(race));
}

static int free_a_slot(void *arg)
{
    contest *race = arg;
    return weir_channel_receive(race->channel, &race->item, 0);
}

static void expect_item(weir_channel *channel, bool present, int expected)
{
    int item = -1;
    CHECK_EQ(weir_channel_receive(channel, &item, 0), present ? 0 : -ETIMEDOUT);
    CHECK_EQ(item, present ? expected : -1);
}

POOL_TEST(race, a_receive_that_fails_has_taken_nothing)
{
    weir_pool *pool = make_pool(workers);
    weir_channel *channel = make_channel(sizeof(int), 1);
    for (int round = 0; round < RACE_ROUNDS; round++) {
        contest race = {.round = round, .channel = channel, .item = -1};
        bool taken = run_contest(pool, &race, contest_an_item, hand_over_an_item);
        CHECK_EQ(race.item, taken ? round : -1);
        expect_item(channel, !taken, round);
    }
    weir_channel_destroy(channel);
    destroy_pool(pool);
}

POOL_TEST(race, a_send_that_fails_has_given_nothing)
{
    weir_pool *pool = make_pool(workers);
    weir_channel *channel = make_channel(sizeof(int), 1);
    for (int round = 0; round < RACE_ROUNDS; round++) {
        CHECK_EQ(weir_channel_send(channel, &(int){-2}, 0), 0);
        contest race = {.round = round, .channel = channel};
        bool given = run_contest(pool, &race, contest_a_slot, free_a_slot);
        CHECK_EQ(race.item, -2);
        expect_item(channel, given, round);
    }
    weir_channel_destroy(channel);
    destroy_pool(pool);
}

POOL_TEST(race, a_permit_that_a_cancelled_waiter_misses_goes_to_the_next)
{
    weir_pool *pool = make_pool(workers);
    weir_semaphore *semaphore = make_semaphore(0);
    for (int round = 0; round < RACE_ROUNDS; round++) {
        weir_task *first = spawn(pool, acquire_permit, semaphore);
        weir_task *second = spawn(pool, acquire_permit, semaphore);
        weir_task *giver = spawn(pool, release_permit, semaphore);
        stagger(round);
        weir_task_cancel(first);
        if (weir_join(first) == 0)
            weir_semaphore_release(semaphore);
        CHECK_EQ(weir_join(second) | weir_join(giver), 0);
        CHECK_EQ(take_all_permits(semaphore), 0);
    }
    weir_semaphore_destroy(semaphore);
    destroy_pool(pool);
}

/* ---- Cancellation against starts and admission ---- */

POOL_TEST(race, exactly_one_of_fn_and_discard_runs)
{
    weir_pool *pool = make_pool(workers);
    for (int round = 0; round < RACE_ROUNDS; round++) {
        counter calls = 0;
        weir_task *task = submit((weir_task_spec){
            .fn = count_call, .arg = &calls, .discard = count_discard, .pool = pool});
        stagger(round);
        weir_task_cancel(task);
        int status = weir_join(task);
        CHECK(status == 0 || status == -ECANCELED);
        CHECK_EQ(count_of(&calls), 1);
    }
    destroy_pool(pool);
}

typedef struct {
    weir_group *group;
    int round, room;
    counter admitted, settled;
} intake;

static void expect_whole_capacity(weir_pool *pool, int capacity)
{
    CHECK_EQ(settled_stats(pool).suspended, 0);
    weir_group *group = make_group((weir_group_options){.pool = pool});
    counter started = 0;
    weir_task_spec spec = {
        .fn = sleep_until_cancelled, .arg = &started, .group = group, .no_wait = true};
    for (int i = 0; i <= capacity; i++)
        CHECK_EQ(weir_submit(&spec, NULL), i < capacity ? 0 : -EAGAIN);
    weir_group_cancel(group);
    CHECK_EQ(weir_group_destroy(group), -ECANCELED);
}

static int settle_then_sleep(void *settled)
{
    count_up(settled);
    return weir_sleep(AN_HOUR);
}

static int submit_until_cancelled(void *arg)
{
    intake *work = arg;
    weir_task_spec spec = {.fn = settle_then_sleep,
                           .arg = &work->settled,
                           .discard = count_discard,
                           .group = work->group};
    int status = 0;
    while ((status = weir_submit(&spec, NULL)) == 0)
        count_up(&work->admitted);
    return status;
}

static int cancel_when_full(void *arg)
{
    intake *work = arg;
    while (count_of(&work->admitted) < work->room)
        CHECK_EQ(weir_yield(), 0);
    stagger(work->round);
    weir_group_cancel(work->group);
    return 0;
}

/* One submitter is a task of another pool, and one is this thread. Odd rounds fill the backlog,
 * and even ones the pool. */
POOL_TEST(race, cancelling_a_group_wakes_its_submitters_and_settles_each_member_once)
{
    weir_pool *pool = make_pool_with((weir_pool_options){.workers = workers, .capacity = 4});
    weir_pool *other = make_pool(1);
    for (int round = 0; round < RACE_ROUNDS; round++) {
        weir_group_options options = {.pool = pool, .limit = 1, .backlog = round % 2 ? 2 : 100};
        intake work = {.group = make_group(options), .round = round, .room = 3};
        weir_task *submitter = spawn(other, submit_until_cancelled, &work);
        weir_task *stopper = spawn(other, cancel_when_full, &work);
        CHECK_EQ(submit_until_cancelled(&work), -ECANCELED);
        CHECK_EQ(weir_join(submitter), -ECANCELED);
        CHECK_EQ(weir_join(stopper), 0);
        CHECK_EQ(weir_group_destroy(work.group), -ECANCELED);
        CHECK_EQ(count_of(&work.settled), count_of(&work.admitted));
    }
    expect_whole_capacity(pool, 4);
    destroy_pool(other);
    destroy_pool(pool);
}

static int submit_impatiently(void *arg)
{
    intake *work = arg;
    for (int round = 0; round < RACE_ROUNDS; round++) {
        weir_task_spec spec = {.fn = count_call,
                               .arg = &work->settled,
                               .group = work->group,
                               .admit_timeout = 1 + round * 7919 % WEIR_US(20)};
        int status = weir_submit(&spec, NULL);
        CHECK(status == 0 || status == -ETIMEDOUT);
        atomic_fetch_add(&work->admitted, status == 0);
    }
    return 0;
}

POOL_TEST(race, room_granted_to_a_submitter_that_times_out_is_not_lost)
{
    weir_pool *pool = make_pool_with((weir_pool_options){.workers = workers, .capacity = 2});
    for (int limit = 0; limit < 2; limit++) {
        intake work = {
            .group = make_group((weir_group_options){.pool = pool, .limit = limit, .backlog = 1})};
        outside_thread rival;
        start_thread(&rival, submit_impatiently, &work);
        CHECK_EQ(submit_impatiently(&work) | join_thread(&rival), 0);
        CHECK_EQ(weir_group_destroy(work.group), 0);
        CHECK_EQ(count_of(&work.settled), count_of(&work.admitted));
    }
    expect_whole_capacity(pool, 2);
    destroy_pool(pool);
}

POOL_TEST(race, the_real_failure_is_seen_though_cancelled_siblings_end_first)
{
    weir_pool *pool = make_pool(workers);
    for (int round = 0; round < RACE_ROUNDS; round++) {
        weir_group *group = make_group((weir_group_options){.pool = pool});
        counter started = 0;
        spawn_members(group, 3, sleep_until_cancelled, &started);
        spawn_members(group, 1, fail, NULL);
        CHECK_EQ(weir_group_destroy(group), FAILURE);
    }
    destroy_pool(pool);
}

static int sleep_then_clean_up(void *steps)
{
    int status = sleep_until_cancelled(steps);
    CHECK_EQ(weir_shield(yield_once, NULL), 0);
    count_up(steps);
    return status;
}

static int own_a_sleeper(void *steps)
{
    weir_group *group = make_group((weir_group_options){0});
    int refusal = weir_group_spawn(group, sleep_then_clean_up, steps);
    int status = weir_group_destroy(group);
    return refusal != 0 ? refusal : status;
}

POOL_TEST(race, a_token_reaches_a_scope_being_made_and_cleanup_ends_before_the_wait)
{
    weir_pool *pool = make_pool(workers);
    for (int round = 0; round < RACE_ROUNDS; round++) {
        weir_token *token = make_token();
        weir_group *group = make_group((weir_group_options){.pool = pool, .token = token});
        counter steps = 0;
        spawn_members(group, 1, own_a_sleeper, &steps);
        if (round % 2)
            spin_until_open(&steps);
        stagger(round);
        weir_token_cancel(token);
        CHECK_EQ(weir_group_destroy(group), -ECANCELED);
        CHECK(count_of(&steps) != 1);
        weir_token_destroy(token);
    }
    destroy_pool(pool);
}

static int block_on_a_count(void *calls)
{
    return weir_blocking(count_call, calls);
}

POOL_TEST(race, a_blocking_call_runs_if_and_only_if_it_reports_so)
{
    weir_pool *pool =
        make_pool_with((weir_pool_options){.workers = workers, .blocking_threads = 1});
    for (int round = 0; round < RACE_ROUNDS; round++) {
        counter calls = 0;
        weir_task *task = spawn(pool, block_on_a_count, &calls);
        stagger(round);
        weir_task_cancel(task);
        int status = weir_join(task);
        CHECK_EQ(status, count_of(&calls) == 1 ? 0 : -ECANCELED);
    }
    destroy_pool(pool);
}

/* ---- Freeing at the moment of waking: the sanitizers see a waker that lingers ---- */

static int close_channel(void *channel)
{
    weir_channel_close(channel);
    return 0;
}

static int send_a_byte(void *channel)
{
    return weir_channel_send(channel, "x", WEIR_FOREVER);
}

static int cancel_token(void *token)
{
    weir_token_cancel(token);
    return 0;
}

static void free_a_token_once_it_fires(weir_group *wakers)
{
    weir_token *token = make_token();
    weir_group *group = make_group((weir_group_options){.token = token});
    counter started = 0;
    spawn_members(group, 1, sleep_until_cancelled, &started);
    spawn_members(wakers, 1, cancel_token, token);
    CHECK_EQ(weir_group_destroy(group), -ECANCELED);
    weir_token_destroy(token);
}

static int free_each_thing_once_woken(void *unused)
{
    weir_group *wakers = make_group((weir_group_options){0});
    for (int round = 0; round < RACE_ROUNDS / 2; round++) {
        run_members(NULL, 2, succeed, NULL);

        weir_semaphore *semaphore = make_semaphore(0);
        spawn_members(wakers, 1, release_permit, semaphore);
        CHECK_EQ(acquire_permit(semaphore), 0);
        weir_semaphore_destroy(semaphore);

        weir_channel *channel = make_channel(1, 1);
        spawn_members(wakers, 1, round % 2 ? close_channel : send_a_byte, channel);
        CHECK_EQ(weir_channel_receive(channel, &(char){0}, WEIR_FOREVER), round % 2 ? -EPIPE : 0);
        weir_channel_destroy(channel);

        free_a_token_once_it_fires(wakers);
    }
    return weir_group_destroy(wakers) | succeed(unused);
}

POOL_TEST(race, a_waiter_may_free_what_it_waited_for_the_moment_it_wakes)
{
    weir_pool *pool = make_pool(workers);
    CHECK_EQ(run_as_task(pool, free_each_thing_once_woken, NULL), 0);
    CHECK_EQ(weir_run(pool, free_each_thing_once_woken, NULL), 0);
    destroy_pool(pool);
}
