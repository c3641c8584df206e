/* limit.c: limits, backlogs and rates, which count waiting work as well as running work. */
#include "contexts.h"
#include "process.h"

typedef struct {
    gauge level;
    counter started, ended;
    int company; /* no job ends until this many have started */
} governed;

static int run_governed(void *arg)
{
    governed *jobs = arg;
    gauge_enter(&jobs->level);
    count_up(&jobs->started);
    await_count(&jobs->started, jobs->company);
    CHECK_EQ(sleep_briefly(NULL), 0);
    gauge_leave(&jobs->level);
    return count_call(&jobs->ended);
}

static int run_governed_index(int64_t index, void *jobs)
{
    (void)index;
    return run_governed(jobs);
}

static int govern_a_group(void *limit)
{
    governed jobs = {.company = *(const int *)limit};
    weir_group *group = make_group((weir_group_options){.limit = jobs.company, .backlog = 2});
    spawn_members(group, 2 * jobs.company + 6, run_governed, &jobs);
    CHECK_EQ(weir_group_destroy(group), 0);
    CHECK_EQ(count_of(&jobs.ended), 2 * jobs.company + 6);
    CHECK_EQ(count_of(&jobs.level.peak), jobs.company);
    return 0;
}

static int govern_a_loop(void *limit)
{
    governed jobs = {.company = *(const int *)limit};
    weir_for_options options = {.limit = jobs.company};
    CHECK_EQ(weir_for(0, 2 * jobs.company + 6, run_governed_index, &jobs, &options), 0);
    CHECK_EQ(count_of(&jobs.ended), 2 * jobs.company + 6);
    CHECK_EQ(count_of(&jobs.level.peak), jobs.company);
    return 0;
}

static void govern_at_each_limit(int workers, weir_fn *govern)
{
    run_everywhere(workers, govern, &(int){1});
    run_everywhere(workers, govern, &(int){2});
    run_in_new_pool(workers, govern, &(int){100});
}

POOL_TEST(limit, a_group_reaches_it_and_never_exceeds_it)
{
    govern_at_each_limit(workers, govern_a_group);
}

POOL_TEST(limit, so_does_a_loop_whose_bodies_sleep)
{
    govern_at_each_limit(workers, govern_a_loop);
}

POOL_TEST(limit, there_is_none_by_default)
{
    weir_pool *pool = make_pool(workers);
    static const int limits[] = {0, WEIR_UNBOUNDED};
    FOR_EACH (int, limit, limits) {
        weir_group *group = make_group((weir_group_options){.pool = pool, .limit = *limit});
        counter started = 0;
        spawn_members(group, TEST_SCALE(TEST_BY_WIDTH(2000, 1000), 100), sleep_until_cancelled,
                      &started);
        hold_until_count(&started, TEST_SCALE(TEST_BY_WIDTH(2000, 1000), 100));
        weir_group_cancel(group);
        CHECK_EQ(weir_group_destroy(group), -ECANCELED);
    }
    destroy_pool(pool);
}

typedef struct {
    counter *ended;
    int place, limit;
} ticket;

/* A member that starts in its turn finds all but `limit` of those before it ended. */
static int expect_own_turn(void *arg)
{
    const ticket *self = arg;
    CHECK_LE(self->place + 1 - self->limit, count_of(self->ended));
    return weir_yield() | count_call(self->ended);
}

static int spawn_in_order(void *unused)
{
    for (int limit = 1; limit <= 3; limit++) {
        weir_group *group = make_group((weir_group_options){.limit = limit, .backlog = 16});
        counter ended = 0;
        for (ticket next = {&ended, 0, limit}; next.place < 60; next.place++) {
            submit_member((weir_task_spec){
                .fn = expect_own_turn, .arg = &next, .arg_size = sizeof next, .group = group});
        }
        CHECK_EQ(weir_group_destroy(group), 0);
    }
    return succeed(unused);
}

POOL_TEST(limit, members_start_in_the_order_they_were_spawned)
{
    run_everywhere(workers, spawn_in_order, NULL);
}

static void expect_room_for(int backlog, weir_group_options options)
{
    weir_group *group = make_group(options);
    counter started = 0;
    spawn_members(group, 1, sleep_until_cancelled, &started);
    hold_until_open(&started);
    counter discards = 0;
    weir_task_spec spec = {.fn = must_not_run,
                           .arg = &discards,
                           .discard = count_discard,
                           .group = group,
                           .no_wait = true};
    for (int i = 0; i < backlog; i++)
        submit_member(spec);
    CHECK_EQ(weir_submit(&spec, NULL), -EAGAIN);
    weir_group_cancel(group);
    CHECK_EQ(weir_group_destroy(group), -ECANCELED);
    CHECK_EQ(count_of(&discards), backlog);
}

POOL_TEST(backlog, holds_1024_or_as_many_as_asked_behind_a_limit_or_a_rate)
{
    weir_pool *pool = make_pool(workers);
    expect_room_for(1024, (weir_group_options){.pool = pool, .limit = 1});
    expect_room_for(3, (weir_group_options){.pool = pool, .limit = 1, .backlog = 3});
    expect_room_for(3, (weir_group_options){.pool = pool, .rate = 0.001, .backlog = 3});
    expect_room_for(1, (weir_group_options){.pool = pool, .rate = 1e-300, .backlog = 1});
    destroy_pool(pool);
}

POOL_TEST(backlog, of_none_accepts_exactly_the_members_that_can_start)
{
    weir_pool *pool = make_pool(workers);
    expect_room_for(0, (weir_group_options){.pool = pool, .limit = 1, .backlog = WEIR_NONE});
    expect_room_for(0, (weir_group_options){.pool = pool, .rate = 0.001, .backlog = WEIR_NONE});
    weir_semaphore *gate = make_semaphore(0);
    weir_group *group =
        make_group((weir_group_options){.pool = pool, .limit = 3, .backlog = WEIR_NONE});
    weir_task_spec spec = {.fn = acquire_permit, .arg = gate, .group = group, .no_wait = true};
    for (int round = 0; round < 200; round++) {
        weir_task *members[3];
        for (int i = 0; i < LENGTH_OF(members); i++)
            members[i] = submit(spec);
        CHECK_EQ(weir_submit(&spec, NULL), -EAGAIN);
        for (int i = 0; i < LENGTH_OF(members); i++)
            weir_semaphore_release(gate);
        for (int i = 0; i < LENGTH_OF(members); i++)
            CHECK_EQ(weir_join(members[i]), 0);
    }
    /* Without no_wait, the spawner waits for a place. */
    spawn_members(group, 50, sleep_briefly, NULL);
    CHECK_EQ(weir_group_destroy(group), 0);
    CHECK_LE(stats_of(pool).peak_outstanding, 3 + 3);
    weir_semaphore_destroy(gate);
    destroy_pool(pool);
}

POOL_TEST(backlog, means_nothing_without_a_limit_or_a_rate)
{
    weir_pool *pool = make_pool(workers);
    occupation busy;
    occupy_workers(&busy, pool, workers);
    weir_group *group = make_group((weir_group_options){.pool = pool, .backlog = 1});
    for (int i = 0; i < 10; i++)
        submit_member((weir_task_spec){.fn = succeed, .group = group, .no_wait = true});
    release_workers(&busy);
    CHECK_EQ(weir_group_destroy(group), 0);
    destroy_pool(pool);
}

typedef struct {
    const context *where;
    weir_pool *pool;
    weir_group *group;
    governed jobs;
} insider;

static int overfill_the_backlog(void *arg)
{
    insider *member = arg;
    spawn_members(member->group, 5, run_governed, &member->jobs);
    return 0;
}

static int overfill_from_context(void *arg)
{
    insider *member = arg;
    CHECK_EQ(run_in(member->where, member->pool, overfill_the_backlog, member), 0);
    CHECK_EQ(count_of(&member->jobs.started), 0);
    return 0;
}

static int overfill_from_an_inner_group(void *member)
{
    run_members(NULL, 1, overfill_from_context, member);
    return 0;
}

static int overfill_behind_a_shield(void *member)
{
    return weir_shield(overfill_from_context, member);
}

typedef struct {
    weir_group *group;
    latch rival_waits;
    counter runs;
} contest;

static int add_a_member(void *arg)
{
    contest *shared = arg;
    return weir_group_spawn(shared->group, count_call, &shared->runs);
}

static int add_a_member_after_the_rival(void *arg)
{
    contest *shared = arg;
    await_open(&shared->rival_waits);
    return add_a_member(shared);
}

POOL_TEST(backlog, a_spawner_that_waits_for_capacity_keeps_no_place_from_the_task_that_has_it)
{
    weir_pool *pool = make_pool_with((weir_pool_options){.workers = workers, .capacity = 1});
    contest shared = {
        .group = make_group((weir_group_options){.pool = pool, .rate = 1e9, .backlog = 1})};
    weir_task *holder = spawn(pool, add_a_member_after_the_rival, &shared);
    outside_thread rival;
    start_blocked_thread(&rival, add_a_member, &shared);
    open_latch(&shared.rival_waits);
    CHECK_EQ(weir_join(holder), 0);
    CHECK_EQ(join_thread(&rival), 0);
    CHECK_EQ(weir_group_destroy(shared.group), 0);
    CHECK_EQ(count_of(&shared.runs), 2);
    destroy_pool(pool);
}

POOL_TEST(backlog, never_holds_back_the_only_member_or_work_that_it_started)
{
    static weir_fn *const routes[] = {overfill_from_context, overfill_from_an_inner_group,
                                      overfill_behind_a_shield};
    weir_pool *pool = make_pool_with((weir_pool_options){.workers = workers, .capacity = 2});
    weir_group *group = make_group((weir_group_options){.pool = pool, .limit = 1, .backlog = 1});
    FOR_EACH (context, where, contexts) {
        for (int route = 0; route < LENGTH_OF(routes); route++) {
            insider member = {.where = where, .pool = pool, .group = group};
            spawn_members(group, 1, routes[route], &member);
            CHECK_EQ(weir_group_wait(group), 0);
            CHECK_EQ(count_of(&member.jobs.ended), 5);
            CHECK_EQ(count_of(&member.jobs.level.peak), 1);
        }
    }
    CHECK_EQ(weir_group_destroy(group), 0);
    destroy_pool(pool);
}

/* ---- Rates ---- */

enum { RATE = 2000 };

typedef struct {
    weir_time since;
    counter started;
} pace;

static int expect_no_early_start(void *arg)
{
    pace *starts = arg;
    int earlier = count_up(&starts->started) - 1;
    CHECK_LE(starts->since + earlier * WEIR_SECONDS(1) / RATE, weir_now());
    return 0;
}

static int start_at_a_rate(void *unused)
{
    pace starts = {.since = weir_now()};
    weir_group *group = make_group((weir_group_options){.rate = RATE, .backlog = 4});
    spawn_members(group, 10, expect_no_early_start, &starts);
    CHECK_EQ(weir_group_destroy(group), 0);
    CHECK_EQ(count_of(&starts.started), 10);
    return succeed(unused);
}

POOL_TEST(rate, spaces_out_the_starts_from_anywhere)
{
    run_everywhere(workers, start_at_a_rate, NULL);
}

POOL_TEST(rate, with_no_backlog_holds_the_spawner_instead)
{
    weir_pool *pool = make_pool(workers);
    pace starts = {.since = weir_now()};
    weir_group *group =
        make_group((weir_group_options){.pool = pool, .rate = RATE, .backlog = WEIR_NONE});
    spawn_members(group, 10, expect_no_early_start, &starts);
    CHECK_LE(starts.since + 9 * WEIR_SECONDS(1) / RATE, weir_now());
    CHECK_EQ(weir_group_destroy(group), 0);

    group = make_group((weir_group_options){.pool = pool, .rate = 0.001, .backlog = WEIR_NONE});
    weir_task_spec spec = {.fn = succeed, .group = group, .admit_timeout = WEIR_MS(2)};
    submit_member(spec);
    CHECK_EQ(weir_submit(&spec, NULL), -ETIMEDOUT);
    CHECK_EQ(weir_group_destroy(group), 0);
    destroy_pool(pool);
}

POOL_TEST(rate, an_idle_spell_saves_up_no_burst)
{
    weir_pool *pool = make_pool(workers);
    weir_group *group = make_group((weir_group_options){.pool = pool, .rate = RATE});
    spawn_members(group, 1, succeed, NULL);
    CHECK_EQ(weir_group_wait(group), 0);
    hold_for(WEIR_MS(20));
    /* A late timer may be made up for, so allow a few starts of slack. */
    pace starts = {.since = weir_now() - 4 * WEIR_SECONDS(1) / RATE};
    spawn_members(group, 30, expect_no_early_start, &starts);
    CHECK_EQ(weir_group_destroy(group), 0);
    destroy_pool(pool);
}

POOL_TEST(rate, starts_members_while_earlier_ones_wait_but_only_up_to_the_limit)
{
    weir_pool *pool = make_pool(workers);
    governed jobs = {.company = 5};
    weir_group *group = make_group((weir_group_options){.pool = pool, .limit = 5, .rate = 20000});
    spawn_members(group, 30, run_governed, &jobs);
    CHECK_EQ(weir_group_destroy(group), 0);
    CHECK_EQ(count_of(&jobs.level.peak), 5);
    destroy_pool(pool);
}

POOL_TEST(rate, holds_no_worker_and_yields_to_a_timeout)
{
    weir_pool *pool = make_pool(workers);
    weir_group *slow = make_group((weir_group_options){.pool = pool, .rate = 0.001});
    counter started = 0;
    spawn_members(slow, 20, count_call, &started);
    hold_until_open(&started);
    occupation busy;
    occupy_workers(&busy, pool, workers);
    release_workers(&busy);
    weir_group_cancel(slow);
    CHECK_EQ(weir_group_destroy(slow), -ECANCELED);
    CHECK_EQ(count_of(&started), 1);

    slow = make_group((weir_group_options){.pool = pool, .rate = 0.001, .timeout = WEIR_MS(5)});
    int refused = weir_group_spawn(slow, succeed, NULL);
    refused |= weir_group_spawn(slow, must_not_run, NULL);
    CHECK(weir_group_destroy(slow) == -ETIMEDOUT || refused != 0);
    destroy_pool(pool);
}

static int load_chunk(void *alive)
{
    gauge_enter(alive);
    return 0;
}

static int free_chunk(void *alive)
{
    gauge_leave(alive);
    return 0;
}

/* Every load is ready from the start, and each chunk's second step only once its load has ended. */
POOL_TEST(limit, a_member_that_becomes_ready_goes_before_later_ones_so_few_chunks_are_alive)
{
    static const char chunks[400];
    weir_pool *pool = make_pool(workers);
    for (int limit = 1; limit <= 2; limit++) {
        weir_group *group = make_group((weir_group_options){.pool = pool, .limit = limit});
        gauge alive = {0};
        occupation busy;
        occupy_workers(&busy, pool, workers);
        for (int step = 0; step < 2 * LENGTH_OF(chunks); step++)
            submit_member((weir_task_spec){.fn = step % 2 ? free_chunk : load_chunk,
                                           .arg = &alive,
                                           .group = group,
                                           .uses = &(weir_use){&chunks[step / 2], .writes = true},
                                           .use_count = 1});
        release_workers(&busy);
        CHECK_EQ(weir_group_destroy(group), 0);
        CHECK_LE(count_of(&alive.peak), limit);
    }
    destroy_pool(pool);
}
