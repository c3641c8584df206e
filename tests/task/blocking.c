/* blocking.c: weir_blocking keeps calls that block off the workers. */
#include "contexts.h"
#include "process.h"

static int block_and_fail(void *unused)
{
    hold_briefly();
    return fail(unused);
}

static int block_within_a_block(void *unused)
{
    return weir_blocking(block_and_fail, unused);
}

static int pass_statuses_back(void *unused)
{
    CHECK_EQ(weir_blocking(block_and_fail, NULL), FAILURE);
    CHECK_EQ(weir_blocking(block_within_a_block, NULL), FAILURE);
    return weir_blocking(fork_a_tree, unused);
}

POOL_TEST(blocking, returns_the_status_from_anywhere_even_with_one_thread)
{
    weir_pool *pool =
        make_pool_with((weir_pool_options){.workers = workers, .blocking_threads = 1});
    FOR_EACH (context, where, contexts)
        CHECK_EQ(run_in(where, pool, pass_statuses_back, NULL), 0);
    destroy_pool(pool);
}

typedef struct {
    gauge level;
    counter started;
    int ends[2];
} reading_room;

static int read_a_byte(void *arg)
{
    reading_room *room = arg;
    gauge_enter(&room->level);
    count_up(&room->started);
    CHECK_EQ(read(room->ends[0], &(char){0}, 1), 1);
    gauge_leave(&room->level);
    return 0;
}

static int block_on_a_read(void *room)
{
    return weir_blocking(read_a_byte, room);
}

static weir_group *start_readers(weir_pool *pool, reading_room *room, int readers)
{
    CHECK_EQ(pipe(room->ends), 0);
    weir_group *group = make_group((weir_group_options){.pool = pool});
    spawn_members(group, readers, block_on_a_read, room);
    hold_until_suspended(pool, readers);
    return group;
}

static int finish_readers(weir_group *group, reading_room *room, int readers)
{
    for (int i = 0; i < readers; i++)
        CHECK_EQ(write(room->ends[1], "x", 1), 1);
    int status = weir_group_destroy(group);
    CHECK_EQ(close(room->ends[0]) | close(room->ends[1]), 0);
    return status;
}

POOL_TEST(blocking, compute_tasks_and_timers_go_on)
{
    weir_pool *pool = make_pool(workers);
    reading_room room = {0};
    weir_group *readers = start_readers(pool, &room, 2 * workers);
    hold_until_count(&room.started, 2 * workers);
    run_members(pool, 4, fork_a_tree, NULL);
    run_members(pool, 4, sleep_briefly, NULL);
    CHECK_EQ(finish_readers(readers, &room, 2 * workers), 0);
    destroy_pool(pool);
}

static void expect_most_threads(int most, weir_pool_options options)
{
    options.spare_threads = WEIR_NONE;
    weir_pool *pool = make_pool_with(options);
    int threads = count_threads();
    reading_room room = {0};
    weir_group *readers = start_readers(pool, &room, most + 10);
    hold_until_count(&room.started, most);
    /* One more reads the system's limits. */
    CHECK_LE(count_threads(), threads + most + 1);
    CHECK_EQ(finish_readers(readers, &room, most + 10), 0);
    CHECK_EQ(count_of(&room.started), most + 10);
    CHECK_EQ(count_of(&room.level.peak), most);
    destroy_pool(pool);
}

POOL_TEST(blocking, calls_that_run_in_place_keep_to_the_same_limit)
{
    weir_pool *pool =
        make_pool_with((weir_pool_options){.workers = workers, .blocking_threads = 3});
    reading_room room = {0};
    weir_group *readers = start_readers(pool, &room, 13);
    hold_until_count(&room.started, 3);
    hold_until_suspended(pool, 13);
    CHECK_EQ(finish_readers(readers, &room, 13), 0);
    CHECK_EQ(count_of(&room.level.peak), 3);
    destroy_pool(pool);
}

POOL_TEST(blocking, calls_past_the_thread_limit_queue)
{
    expect_most_threads(3, (weir_pool_options){.workers = workers, .blocking_threads = 3});
}

TEST(blocking, the_limit_is_512_by_default)
{
    expect_most_threads(TEST_SCALE(512, 50),
                        (weir_pool_options){.workers = 2, .blocking_threads = TEST_SCALE(0, 50)});
}

static int block_many_times(void *unused)
{
    int threads = count_threads();
    for (int i = 0; i < 200; i++)
        CHECK_EQ(weir_blocking(succeed, unused), 0);
    /* A call that lasts gives its worker to another thread, which is then kept. */
    CHECK_LE(count_threads(), threads + 20);
    return 0;
}

POOL_TEST(blocking, calls_in_turn_do_not_take_a_thread_each)
{
    run_in_new_pool(workers, block_many_times, NULL);
}

static int block_on_must_not_run(void *unused)
{
    return weir_blocking(must_not_run, unused);
}

static int time_out_in_the_queue(void *unused)
{
    return weir_within(WEIR_MS(1), block_on_must_not_run, unused);
}

POOL_TEST(blocking, cancellation_ends_a_queued_call_and_waits_for_a_started_one)
{
    weir_pool *pool =
        make_pool_with((weir_pool_options){.workers = workers, .blocking_threads = 1});
    reading_room room = {0};
    weir_group *reader = start_readers(pool, &room, 1);
    hold_until_open(&room.started);
    weir_task *queued = spawn(pool, block_on_must_not_run, NULL);
    hold_until_suspended(pool, 2);
    weir_task_cancel(queued);
    CHECK_EQ(weir_join(queued), -ECANCELED);
    CHECK_EQ(run_as_task(pool, time_out_in_the_queue, NULL), -ETIMEDOUT);

    weir_group_cancel(reader);
    hold_for(WEIR_MS(2));
    CHECK_LE(1, stats_of(pool).suspended);
    CHECK_EQ(finish_readers(reader, &room, 1), 0);
    destroy_pool(pool);
}

static int block_until_cancelled(void *ready)
{
    return weir_blocking(compute_until_cancelled, ready);
}

POOL_TEST(blocking, the_call_has_the_cancellation_of_its_caller)
{
    cancel_everywhere(workers, block_until_cancelled);
}

static int block_once(void *calls)
{
    return weir_blocking(count_call, calls);
}

static int await_a_task_that_blocks(void *calls)
{
    return run_as_task(NULL, block_once, calls);
}

static int block_on_a_task_that_blocks(void *calls)
{
    return weir_blocking(await_a_task_that_blocks, calls);
}

POOL_TEST(blocking, calls_that_hold_every_thread_may_wait_for_other_calls)
{
    weir_pool *pool =
        make_pool_with((weir_pool_options){.workers = workers, .blocking_threads = 2});
    counter calls = 0;
    run_members(pool, 5, block_on_a_task_that_blocks, &calls);
    CHECK_EQ(count_of(&calls), 5);
    destroy_pool(pool);
}

static int select_a_task_that_blocks(void *calls)
{
    int ends[2];
    CHECK_EQ(pipe(ends), 0);
    weir_task *task = spawn(NULL, block_once, calls);
    weir_case cases[] = {{.kind = WEIR_ENDED, .task = task},
                         {.kind = WEIR_READY, .fd = ends[0], .events = POLLIN}};
    CHECK_EQ(weir_select(cases, LENGTH_OF(cases), WEIR_FOREVER), 0);
    CHECK_EQ(close(ends[0]) | close(ends[1]), 0);
    return weir_join(task);
}

static int block_on_a_select(void *calls)
{
    return weir_blocking(select_a_task_that_blocks, calls);
}

typedef struct {
    counter *calls;
    weir_semaphore *has_ended;
} errand;

static int block_and_release(void *arg)
{
    const errand *own = arg;
    return block_once(own->calls) | release_permit(own->has_ended);
}

static int acquire_from_a_task_that_blocks(void *calls)
{
    errand own = {calls, make_semaphore(0)};
    weir_task *task = spawn(NULL, block_and_release, &own);
    CHECK_EQ(acquire_permit(own.has_ended), 0);
    CHECK_EQ(weir_join(task), 0);
    weir_semaphore_destroy(own.has_ended);
    return 0;
}

static int block_on_a_semaphore(void *calls)
{
    return weir_blocking(acquire_from_a_task_that_blocks, calls);
}

POOL_TEST(blocking, they_may_do_so_beside_a_call_that_does_not_return)
{
    weir_fn *ways[] = {block_on_a_task_that_blocks, block_on_a_select, block_on_a_semaphore};
    weir_pool *pool =
        make_pool_with((weir_pool_options){.workers = workers, .blocking_threads = 2});
    reading_room room = {0};
    weir_group *readers = start_readers(pool, &room, 1);
    hold_until_count(&room.started, 1);
    counter calls = 0;
    for (int way = 0; way < LENGTH_OF(ways); way++)
        run_members(pool, 2, ways[way], &calls);
    CHECK_EQ(count_of(&calls), 2 * LENGTH_OF(ways));
    CHECK_EQ(finish_readers(readers, &room, 1), 0);
    destroy_pool(pool);
}

enum { NESTED_READERS = 6 };

static int await_readers(void *room)
{
    weir_task *readers[NESTED_READERS];
    for (int i = 0; i < NESTED_READERS; i++)
        readers[i] = spawn(NULL, block_on_a_read, room);
    for (int i = 0; i < NESTED_READERS; i++)
        CHECK_EQ(join_without_helping(readers[i]), 0);
    return 0;
}

static int block_on_readers(void *room)
{
    return weir_blocking(await_readers, room);
}

static int block_on_a_permit(void *semaphore)
{
    return weir_blocking(acquire_permit, semaphore);
}

POOL_TEST(blocking, a_further_place_ends_with_the_wait_that_allowed_it)
{
    weir_pool *pool =
        make_pool_with((weir_pool_options){.workers = workers, .blocking_threads = 3});
    weir_semaphore *semaphore = make_semaphore(0);
    weir_task *sleeper = spawn(pool, block_on_a_permit, semaphore);
    hold_until_suspended(pool, 1);
    reading_room room = {0};
    weir_group *parent = start_readers(pool, &room, 0);
    spawn_members(parent, 1, block_on_readers, &room);
    hold_until_count(&room.started, 3);
    release_permits(semaphore, 1);
    CHECK_EQ(weir_join(sleeper), 0);
    hold_until_others_sleep();
    CHECK_EQ(count_of(&room.started), 3);
    CHECK_EQ(finish_readers(parent, &room, NESTED_READERS), 0);
    weir_semaphore_destroy(semaphore);
    destroy_pool(pool);
}

static int block_one_level_deeper(void *levels);

static int await_the_next_level(void *levels)
{
    return run_as_task(NULL, block_one_level_deeper, levels);
}

static int block_one_level_deeper(void *levels)
{
    return (*(int *)levels)-- > 0 ? weir_blocking(await_the_next_level, levels) : 0;
}

/* With one more place for each stall, this would outlast the test's timeout. */
POOL_TEST(blocking, such_calls_may_nest_far_above_the_limit)
{
    weir_pool *pool =
        make_pool_with((weir_pool_options){.workers = workers, .blocking_threads = 2});
    int levels = TEST_SCALE(700, 30);
    CHECK_EQ(run_as_task(pool, block_one_level_deeper, &levels), 0);
    CHECK_EQ(levels, -1);
    destroy_pool(pool);
}
