/* memory.c: nothing of an ended task is kept, and a sleeping one costs about a page.
 * A sanitizer's own memory would drown these figures, so there the work runs unweighed. */
#include "contexts.h"
#include "process.h"

enum { WEIGHED = TEST_SCALE(1, 0), JOBS = TEST_SCALE(200000, 2000) };

/* Less than JOBS of the smallest allocation. */
enum { SLACK = 3 << 20 };

typedef struct {
    weir_group *group;
    int jobs;
    counter ended;
} stream;

static int feed(void *arg)
{
    stream *work = arg;
    spawn_members(work->group, work->jobs, count_call, &work->ended);
    return 0;
}

static int feed_from_a_task(void *work)
{
    return run_as_task(NULL, feed, work);
}

static int feed_from_four_threads(void *arg)
{
    stream *work = arg;
    work->jobs /= 4;
    outside_thread threads[4];
    for (int i = 0; i < LENGTH_OF(threads); i++)
        start_thread(&threads[i], feed, work);
    for (int i = 0; i < LENGTH_OF(threads); i++)
        CHECK_EQ(join_thread(&threads[i]), 0);
    return 0;
}

static void expect_flat_memory(weir_fn *producer, size_t capacity, int limit)
{
    weir_pool *pool = make_pool_with((weir_pool_options){.workers = 2, .capacity = capacity});
    stream work = {.group = make_group((weir_group_options){.pool = pool, .limit = limit}),
                   .jobs = JOBS / 10};
    CHECK_EQ(weir_run(pool, producer, &work), 0);
    int64_t before = memory_in_use();
    work.jobs = JOBS;
    CHECK_EQ(weir_run(pool, producer, &work), 0);
    if (WEIGHED)
        CHECK_LE(memory_in_use(), before + SLACK);
    CHECK_EQ(weir_group_destroy(work.group), 0);
    CHECK_EQ(count_of(&work.ended), JOBS + JOBS / 10);
    destroy_pool(pool);
}

TEST(memory, stays_flat_as_four_threads_submit_at_capacity_64)
{
    expect_flat_memory(feed_from_four_threads, 64, 0);
}

TEST(memory, stays_flat_as_a_task_spawns_at_capacity_64)
{
    expect_flat_memory(feed_from_a_task, 64, 0);
}

TEST(memory, stays_flat_as_jobs_pass_through_a_group_of_limit_10)
{
    expect_flat_memory(feed, 0, 10);
}

static int pass_it_on(void *arg)
{
    stream *work = arg;
    return count_up(&work->ended) < work->jobs ? weir_group_spawn(work->group, pass_it_on, work)
                                               : 0;
}

static int feed_by_succession(void *arg)
{
    stream *work = arg;
    work->jobs += count_of(&work->ended);
    spawn_members(work->group, 1, pass_it_on, work);
    return weir_group_wait(work->group);
}

TEST(memory, stays_flat_as_each_member_spawns_its_successor)
{
    expect_flat_memory(feed_by_succession, 0, 0);
}

TEST(memory, a_sleeper_on_a_small_stack_costs_under_5_kib_with_its_page_tables)
{
    enum { SLEEPERS = TEST_SCALE(TEST_BY_WIDTH(20000, 5000), 100) };
    weir_pool *pool = make_pool_with(
        (weir_pool_options){.workers = 2, .capacity = SLEEPERS, .stack_size = 256 << 10});
    weir_group *group = make_sharing_group(pool);
    counter started = 0;
    int64_t before = memory_in_use();
    spawn_members(group, SLEEPERS, sleep_until_cancelled, &started);
    hold_until_suspended(pool, SLEEPERS);
    if (WEIGHED && getpagesize() == 4096)
        CHECK_LE((memory_in_use() - before) / SLEEPERS, 5 * 1024 - 1);
    weir_group_cancel(group);
    CHECK_EQ(weir_group_destroy(group), -ECANCELED);
    destroy_pool(pool);
    if (WEIGHED)
        CHECK_LE(memory_in_use(), before + SLEEPERS * 1024);
}

/* Each runner takes the baton, joins the one before, and spawns the next as a lone task. */
typedef struct {
    weir_semaphore *baton;
    weir_task *previous, *latest;
    int legs_left;
    counter last_has_started;
} relay;

static int run_a_leg(void *arg)
{
    relay *race = arg;
    CHECK_EQ(acquire_permit(race->baton), 0);
    if (race->previous)
        CHECK_EQ(weir_join(race->previous), 0);
    if (--race->legs_left == 0)
        return sleep_until_cancelled(&race->last_has_started);
    race->previous = race->latest;
    race->latest = spawn(NULL, run_a_leg, race);
    /* A wait links a scope to those above it, and those links must move too. */
    if (race->legs_left % 100 == 0)
        CHECK_EQ(weir_sleep(1), 0);
    return release_permit(race->baton);
}

POOL_TEST(memory, stays_flat_along_a_relay_of_lone_tasks_which_cancellation_still_reaches)
{
    weir_pool *pool = make_pool(workers);
    weir_group *group = make_group((weir_group_options){.pool = pool});
    relay race = {.baton = make_semaphore(1), .legs_left = JOBS / 2};
    int64_t before = memory_in_use();
    spawn_members(group, 1, run_a_leg, &race);
    hold_until_count(&race.last_has_started, 1);
    if (WEIGHED)
        CHECK_LE(memory_in_use(), before + SLACK);
    hold_until_suspended(pool, 1);
    weir_group_cancel(group);
    CHECK_EQ(weir_join(race.latest), -ECANCELED);
    CHECK_EQ(weir_group_destroy(group), 0);
    weir_semaphore_destroy(race.baton);
    destroy_pool(pool);
}

enum { BURST_BYTES = TEST_SCALE(100 << 20, 1 << 20), SURVIVOR_SPACING = 1000 };

static int expect_own_copy(void *copy)
{
    const int *words = copy;
    CHECK_EQ(words[words[0] - 1], words[0]);
    return 0;
}

/* The joins come in a scattered order, and a few handles outlive the burst. */
static void expect_burst_given_back(int words)
{
    static int argument[1 << 18];
    static weir_task *handles[BURST_BYTES / 256];
    int count = BURST_BYTES / (256 + words * (int)sizeof(int));
    weir_pool *pool = make_pool_with((weir_pool_options){.workers = 2, .capacity = count + 2});
    memset(handles, 0, sizeof handles);
    argument[0] = argument[words - 1] = words;
    occupation busy;
    occupy_workers(&busy, pool, 2);
    int64_t before = memory_in_use();
    weir_task_spec spec = {
        .fn = expect_own_copy, .arg = argument, .arg_size = words * sizeof(int), .pool = pool};
    for (int i = 0; i < count; i++)
        handles[i] = submit(spec);
    int64_t burst = memory_in_use() - before;
    release_workers(&busy);
    for (int64_t step = 0; step < count; step++) {
        int64_t i = step * 1000003 % count;
        if (i % SURVIVOR_SPACING != 0)
            CHECK_EQ(weir_join(handles[i]), 0);
    }
    if (WEIGHED)
        CHECK_LE(memory_in_use() - before, burst / 10);
    for (int i = 0; i < count; i += SURVIVOR_SPACING)
        CHECK_EQ(weir_join(handles[i]), 0);
    destroy_pool(pool);
}

TEST(memory, a_burst_of_tasks_handles_and_copied_arguments_goes_back_at_once)
{
    static const int sizes[] = {1, 250, 5000, 1 << 17};
    FOR_EACH (int, words, sizes)
        expect_burst_given_back(*words);
}
