/* insider.c: work of a limited group that spawns into that group is held back, but never stuck. */
#include "contexts.h"
#include "process.h"

typedef struct {
    weir_pool *pool;
    weir_group *group;
    const context *where;
    weir_semaphore *semaphore;
    weir_mutex mutex;
    occupation *busy;
    int jobs, limit;
    counter ended, arrived;
    latch is_done;
} producer;

static int sleep_then_count(void *count)
{
    return sleep_briefly(NULL) | count_call(count);
}

static int produce_jobs(void *arg)
{
    producer *self = arg;
    spawn_members(self->group, self->jobs, sleep_then_count, &self->ended);
    open_latch(&self->is_done);
    return 0;
}

static int produce_from_context(void *arg)
{
    producer *self = arg;
    return run_in(self->where, self->pool, produce_jobs, self);
}

static int produce_from_a_limited_child(void *self)
{
    weir_group *inner = make_group((weir_group_options){.limit = 1});
    spawn_members(inner, 1, produce_from_context, self);
    return weir_group_destroy(inner);
}

static int produce_from_body(int64_t index, void *self)
{
    (void)index;
    return produce_jobs(self);
}

/* Its lanes all count as one place. */
static int produce_from_eight_lanes(void *self)
{
    return weir_for(0, 8, produce_from_body, self, &(weir_for_options){.limit = 8});
}

POOL_TEST(insider, is_held_to_the_backlog_from_any_context)
{
    static weir_fn *const routes[] = {produce_from_context, produce_from_a_limited_child};
    weir_pool *pool = make_pool_with((weir_pool_options){.workers = workers, .overdraft = 3});
    weir_group *group = make_group((weir_group_options){.pool = pool, .limit = 2, .backlog = 2});
    FOR_EACH (context, where, contexts) {
        for (int route = 0; route < LENGTH_OF(routes); route++) {
            producer self = {.pool = pool, .group = group, .where = where, .jobs = 30};
            spawn_members(group, 1, routes[route], &self);
            CHECK_EQ(weir_group_wait(group), 0);
            CHECK_EQ(count_of(&self.ended), 30);
        }
    }
    producer self = {.group = group, .jobs = 30};
    spawn_members(group, 1, produce_from_eight_lanes, &self);
    CHECK_EQ(weir_group_destroy(group), 0);
    CHECK_EQ(count_of(&self.ended), 8 * 30);
    /* The limit, the backlog and the overdraft, with a permit for each lane or task on the way. */
    CHECK_LE(stats_of(pool).peak_outstanding, 2 + 2 + 3 + 8);
    destroy_pool(pool);
}

POOL_TEST(insider, is_held_to_the_capacity_below_a_large_backlog)
{
    weir_pool *pool = make_pool_with((weir_pool_options){.workers = workers, .capacity = 8});
    producer self = {.group = make_group((weir_group_options){.pool = pool, .limit = 4}),
                     .jobs = 200};
    spawn_members(self.group, 1, produce_jobs, &self);
    CHECK_EQ(weir_group_destroy(self.group), 0);
    CHECK_EQ(count_of(&self.ended), 200);
    CHECK_LE(stats_of(pool).peak_outstanding, 8 + 16);
    destroy_pool(pool);
}

static int expect_refusals(void *group)
{
    weir_task_spec spec = {.fn = succeed, .group = group, .no_wait = true};
    for (int i = 0; i < 3; i++)
        submit_member(spec);
    CHECK_EQ(weir_submit(&spec, NULL), -EAGAIN);
    spec.no_wait = false;
    spec.admit_timeout = WEIR_MS(1);
    CHECK_EQ(weir_submit(&spec, NULL), -ETIMEDOUT);
    return 0;
}

POOL_TEST(insider, obeys_no_wait_and_admit_timeout)
{
    weir_pool *pool = make_pool(workers);
    weir_group *group = make_group((weir_group_options){.pool = pool, .limit = 1, .backlog = 3});
    spawn_members(group, 1, expect_refusals, group);
    CHECK_EQ(weir_group_destroy(group), 0);
    destroy_pool(pool);
}

/* No member ends, so the backlog never has room, until half of them have got all their jobs in. */
static int produce_then_await_half(void *arg)
{
    producer *self = arg;
    count_up(&self->arrived);
    await_count(&self->arrived, self->limit);
    int status = 0;
    for (int i = 0; i < self->jobs && status == 0; i++)
        status = weir_group_spawn(self->group, succeed, NULL);
    if (count_up(&self->is_done) == self->limit / 2)
        weir_group_cancel(self->group);
    await_count(&self->is_done, self->limit / 2);
    return status;
}

POOL_TEST(insider, never_waits_in_more_than_half_the_places)
{
    weir_pool *pool = make_pool_with((weir_pool_options){.workers = workers, .overdraft = 16});
    /* More than their overdrafts, and than the valve lets in before the test's timeout. */
    producer self = {.limit = 6, .jobs = 5000};
    self.group = make_group((weir_group_options){.pool = pool, .limit = 6, .backlog = 6});
    spawn_members(self.group, 6, produce_then_await_half, &self);
    CHECK_EQ(weir_group_destroy(self.group), -ECANCELED);
    destroy_pool(pool);
}

static int produce_then_release(void *arg)
{
    producer *self = arg;
    return produce_jobs(self) | release_permit(self->semaphore);
}

POOL_TEST(insider, gets_in_by_the_valve_when_the_other_members_wait_for_it)
{
    weir_pool *pool = make_pool_with((weir_pool_options){.workers = workers, .overdraft = 16});
    producer self = {.semaphore = make_semaphore(0), .jobs = 30};
    self.group = make_group((weir_group_options){.pool = pool, .limit = 2, .backlog = 2});
    spawn_members(self.group, 1, acquire_permit, self.semaphore);
    spawn_members(self.group, 1, produce_then_release, &self);
    CHECK_EQ(weir_group_destroy(self.group), 0);
    CHECK_EQ(count_of(&self.ended), 30);
    weir_semaphore_destroy(self.semaphore);
    destroy_pool(pool);
}

TEST(insider, gets_in_even_when_they_poll_for_it_in_a_busy_pool)
{
    weir_pool *pool = make_pool(2);
    occupation busy;
    occupy_workers(&busy, pool, 1);
    producer self = {.jobs = 3};
    self.group = make_group((weir_group_options){.pool = pool, .limit = 2, .backlog = 2});
    spawn_members(self.group, 1, await_latch, &self.is_done);
    spawn_members(self.group, 1, produce_jobs, &self);
    CHECK_EQ(weir_group_destroy(self.group), 0);
    CHECK_EQ(count_of(&self.ended), 3);
    release_workers(&busy);
    destroy_pool(pool);
}

/* The lock is the semaphore, if there is one. */
static int crawl_under_a_lock(void *arg)
{
    producer *self = arg;
    if (self->semaphore)
        CHECK_EQ(acquire_permit(self->semaphore), 0);
    else
        weir_mutex_lock(&self->mutex);
    for (int i = 0; i < 3 && self->jobs > 0; i++, self->jobs--)
        spawn_members(self->group, 1, crawl_under_a_lock, self);
    if (self->semaphore)
        weir_semaphore_release(self->semaphore);
    else
        weir_mutex_unlock(&self->mutex);
    return count_call(&self->ended);
}

POOL_TEST(insider, is_not_held_while_it_has_a_lock_that_the_others_need)
{
    weir_pool *pool = make_pool_with((weir_pool_options){.workers = workers, .overdraft = 1});
    producer crawls[] = {{.semaphore = make_semaphore(1), .jobs = 5000}, {.jobs = 5000}};
    for (producer *self = crawls; self < crawls + LENGTH_OF(crawls); self++) {
        self->group = make_group((weir_group_options){.pool = pool, .limit = 4, .backlog = 2});
        spawn_members(self->group, 1, crawl_under_a_lock, self);
        CHECK_EQ(weir_group_destroy(self->group), 0);
        CHECK_EQ(count_of(&self->ended), 5001);
        weir_semaphore_destroy(self->semaphore);
    }
    destroy_pool(pool);
}

static int expect_to_wait_for_room(void *arg)
{
    producer *self = arg;
    CHECK_EQ(weir_group_spawn(self->group, must_not_run, NULL), -ECANCELED);
    return 0;
}

POOL_TEST(insider, is_never_the_member_of_another_group_however_many_there_are)
{
    enum { GROUPS = TEST_SCALE(200, 70) };
    weir_pool *pool = make_pool(workers);
    producer full = {.group =
                         make_group((weir_group_options){.pool = pool, .limit = 1, .backlog = 1})};
    spawn_members(full.group, 2, sleep_until_cancelled, &full.arrived);
    weir_group *others[GROUPS];
    for (int i = 0; i < GROUPS; i++) {
        others[i] = make_group((weir_group_options){.pool = pool, .limit = 1});
        spawn_members(others[i], 1, expect_to_wait_for_room, &full);
    }
    hold_until_suspended(pool, GROUPS + 1);
    weir_group_cancel(full.group);
    for (int i = 0; i < GROUPS; i++)
        CHECK_EQ(weir_group_destroy(others[i]), 0);
    CHECK_EQ(weir_group_destroy(full.group), -ECANCELED);
    destroy_pool(pool);
}

typedef struct {
    weir_group *groups[3];
    counter hops;
    int64_t memory_at_the_end;
} relay;

enum { HOPS = TEST_SCALE(100000, 1000) };

/* The first group is left behind after one hop, and must still be known at the last. */
static int hop(void *arg)
{
    relay *race = arg;
    int hops = count_up(&race->hops);
    if (hops < HOPS)
        return weir_group_spawn(race->groups[1 + hops % 2], hop, race);
    race->memory_at_the_end = memory_in_use();
    spawn_members(race->groups[0], 3, succeed, NULL);
    count_up(&race->hops);
    return 0;
}

static int start_and_await_relay(void *arg)
{
    relay *race = arg;
    CHECK_EQ(hop(race), 0);
    await_count(&race->hops, HOPS + 1);
    return 0;
}

POOL_TEST(insider, is_still_one_after_a_long_relay_through_other_groups_in_flat_memory)
{
    weir_pool *pool = make_pool(workers);
    relay race = {0};
    for (int i = 0; i < LENGTH_OF(race.groups); i++)
        race.groups[i] = make_group((weir_group_options){.pool = pool, .limit = 1, .backlog = 1});
    int64_t before = memory_in_use();
    spawn_members(race.groups[0], 1, start_and_await_relay, &race);
    for (int i = 0; i < LENGTH_OF(race.groups); i++)
        CHECK_EQ(weir_group_destroy(race.groups[i]), 0);
    if (!TEST_IS_INSTRUMENTED)
        CHECK_LE(race.memory_at_the_end, before + (3 << 20));
    destroy_pool(pool);
}

/* The member that has the other place cannot start, since the only worker is waiting for this. */
static int produce_while_the_worker_is_kept(void *arg)
{
    producer *self = arg;
    weir_task *keeper = spawn(NULL, hold_worker, self->busy);
    hold_until_open(&self->busy->holding);
    CHECK_EQ(produce_jobs(self), 0);
    open_latch(&self->busy->released);
    return weir_join(keeper);
}

static int produce_in_a_blocking_call(void *self)
{
    return weir_blocking(produce_while_the_worker_is_kept, self);
}

TEST(insider, gets_in_even_when_no_worker_is_free_to_start_a_member)
{
    weir_pool *pool = make_pool(1);
    producer self = {.jobs = 3, .busy = &(occupation){0}};
    self.group = make_group((weir_group_options){.pool = pool, .limit = 2, .backlog = 1});
    spawn_members(self.group, 1, produce_in_a_blocking_call, &self);
    CHECK_EQ(weir_group_destroy(self.group), 0);
    CHECK_EQ(count_of(&self.ended), 3);
    destroy_pool(pool);
}
