/* wavefront.c: with from_front, a body may wait in any way for a lower index. */
#include "child.h"
#include "contexts.h"
#include "inspect/dumps.h"
#include "simulation/program/random.h"

#include <string.h>

enum { MOST_ROWS = 300, COLUMNS = 3, NO_ROW = -1 };

enum manner { SPINS, BLOCKS, SLEEPS, AWAITS_CONDITION, MANNER_COUNT };

typedef struct {
    enum manner manner;
    int rows, reach, last_row, last_status;
    bool is_ranged;
    weir_for_options options;
    weir_mutex mutex;
    weir_condition moved;
    counter progress[MOST_ROWS];
} picture;

/* False if the loop no longer needs the row, whose neighbour may then never run. */
static bool await_row(picture *all, int row, int above, int column)
{
    if (all->manner == AWAITS_CONDITION)
        weir_mutex_lock(&all->mutex);
    while (count_of(&all->progress[above]) <= column && !weir_for_should_exit(row)) {
        if (all->manner == SPINS)
            sched_yield();
        else if (all->manner == BLOCKS)
            hold_briefly();
        else if (all->manner == SLEEPS)
            await_briefly();
        else
            CHECK(weir_condition_wait(&all->moved, &all->mutex,
                                      all->last_row == NO_ROW ? WEIR_FOREVER : WEIR_MS(1)) <= 0);
    }
    if (all->manner == AWAITS_CONDITION)
        weir_mutex_unlock(&all->mutex);
    return count_of(&all->progress[above]) > column;
}

static int decode_row(int64_t index, void *arg)
{
    picture *all = arg;
    int row = (int)index;
    for (int column = 0; column < COLUMNS; column++) {
        if (row >= all->reach && !await_row(all, row, row - all->reach, column))
            return 0;
        if (row == all->last_row)
            return all->last_status;
        /* The row that all the others wait for may itself need a worker. */
        if (row % 32 == 5 && column == 1)
            (void)run_as_task(NULL, sleep_briefly, NULL);
        weir_mutex_lock(&all->mutex);
        count_up(&all->progress[row]);
        weir_condition_broadcast(&all->moved);
        weir_mutex_unlock(&all->mutex);
    }
    return 0;
}

static int decode_rows(int64_t begin, int64_t end, void *all)
{
    int status = 0;
    for (int64_t row = begin; row < end && status == 0; row++)
        status = decode_row(row, all);
    return status;
}

static int decode(void *arg)
{
    picture *all = arg;
    memset(all->progress, 0, sizeof all->progress);
    int status = all->is_ranged ? weir_for_range(0, all->rows, decode_rows, all, &all->options)
                                : weir_for(0, all->rows, decode_row, all, &all->options);
    CHECK_EQ(status, all->last_status == FAILURE ? FAILURE : 0);
    int needed = all->last_row == NO_ROW          ? all->rows
                 : all->last_status == WEIR_BREAK ? all->last_row
                                                  : 0;
    for (int row = 0; row < needed; row++)
        CHECK_EQ(count_of(&all->progress[row]), COLUMNS);
    return 0;
}

static void draw_picture(picture *all, struct random *dice)
{
    static const int endings[] = {WEIR_BREAK, WEIR_STOP, FAILURE};
    all->rows = random_between(dice, 2, random_one_in(dice, 8) ? MOST_ROWS : 24);
    all->reach = random_between(dice, 1, 3);
    all->is_ranged = random_one_in(dice, 3);
    all->last_row = random_one_in(dice, 4) ? random_between(dice, 0, all->rows - 1) : NO_ROW;
    all->last_status = all->last_row == NO_ROW ? 0 : endings[random_between(dice, 0, 2)];
    all->options = (weir_for_options){.from_front = true};
    all->options.limit = random_one_in(dice, 2) ? random_between(dice, 1, 12) : 0;
    all->options.grain = random_one_in(dice, 4) ? random_between(dice, 1, 4) : 0;
    all->options.max_grain = random_one_in(dice, 2) ? all->options.grain + 1 : 0;
    all->options.rate = random_one_in(dice, 10) ? 1e5 : 0;
}

POOL_TEST(wavefront, rows_may_wait_for_the_row_above_in_any_way)
{
    weir_pool *pool = make_pool(workers);
    static picture all;
    for (int seed = 0; seed < TEST_SCALE(72, 36); seed++) {
        draw_picture(&all, &(struct random){(uint64_t)(16 * seed + workers)});
        all.manner = seed % MANNER_COUNT;
        CHECK_EQ(run_in(&contexts[seed % LENGTH_OF(contexts)], pool, decode, &all), 0);
    }
    destroy_pool(pool);
}

/* Row 0 never gets on, so every other row waits until the loop no longer needs it. */
static int stall_or_decode_row(int64_t row, void *all)
{
    return row == 0 ? weir_sleep(WEIR_FOREVER) : decode_row(row, all);
}

POOL_TEST(wavefront, a_timeout_frees_the_rows_that_wait)
{
    weir_pool *pool = make_pool(workers);
    static picture all = {.reach = 1, .last_row = MOST_ROWS};
    weir_for_options options = {.pool = pool, .from_front = true, .timeout = WEIR_MS(5)};
    for (all.manner = 0; all.manner < MANNER_COUNT; all.manner++)
        CHECK_EQ(weir_for(0, MOST_ROWS, stall_or_decode_row, &all, &options), -ETIMEDOUT);
    destroy_pool(pool);
}

static int run_stalled_rows(void *all)
{
    return weir_for(0, MOST_ROWS, stall_or_decode_row, all,
                    &(weir_for_options){.limit = 4, .from_front = true, .max_grain = 1});
}

POOL_TEST(wavefront, the_dump_shows_the_rows_that_wait_and_a_cancel_frees_them)
{
    weir_pool *pool = make_pool(workers);
    static picture all = {.manner = AWAITS_CONDITION, .reach = 1, .last_row = NO_ROW};
    weir_task *task = spawn(pool, run_stalled_rows, &all);
    /* A row may first wait for the mutex. */
    for (bool is_shown = false; !is_shown; hold_briefly()) {
        char *text = dump_of(pool);
        is_shown = count_matches(text, "waits for a timer") == 1 &&
                   count_matches(text, "waits for condition") == 3;
        free(text);
    }
    weir_task_cancel(task);
    CHECK_EQ(weir_join(task), -ECANCELED);
    destroy_pool(pool);
}

static int use_inherited_pool(void *pool)
{
    weir_for_options options = {.pool = pool, .from_front = true};
    counter calls = 0;
    CHECK_EQ(weir_for(0, 2, count_index, &calls, &options), -ESTALE);
    return 0;
}

static int fork_and_decode_row(int64_t row, void *arg)
{
    picture *all = arg;
    return run_in_child(use_inherited_pool, all->options.pool) | decode_row(row, all);
}

POOL_TEST(wavefront, a_row_may_fork_a_process)
{
    static picture all = {.manner = BLOCKS, .rows = 4, .reach = 1, .last_row = NO_ROW};
    all.options = (weir_for_options){.pool = make_pool(workers), .from_front = true};
    CHECK_EQ(weir_for(0, all.rows, fork_and_decode_row, &all, &all.options), 0);
    CHECK_EQ(count_of(&all.progress[all.rows - 1]), COLUMNS);
    destroy_pool(all.options.pool);
}

typedef struct {
    weir_pool *pool;
    int limit, wanted;
    counter spinners;
    latch has_ended;
} standstill;

/* Row 0 needs a task only once enough other rows are spinning to keep every worker. */
static int spin_or_await_task(int64_t row, void *arg)
{
    standstill *all = arg;
    if (row > 0) {
        count_up(&all->spinners);
        compute_until_open(&all->has_ended);
        return 0;
    }
    await_count(&all->spinners, all->wanted);
    weir_task *task = spawn(all->pool, count_call, &all->has_ended);
    await_open(&all->has_ended);
    return weir_join(task);
}

static int run_standstill(void *arg)
{
    standstill *all = arg;
    weir_for_options options = {
        .pool = all->pool, .limit = all->limit, .from_front = true, .max_grain = 1};
    return weir_for(0, 16, spin_or_await_task, all, &options);
}

POOL_TEST(wavefront, more_spinning_rows_than_workers_starve_no_task)
{
    standstill all = {make_pool(workers), .limit = workers + 1, .wanted = workers};
    CHECK_EQ(run_standstill(&all), 0);
    destroy_pool(all.pool);
}

TEST(wavefront, two_at_the_default_limit_starve_no_task)
{
    standstill all = {make_pool(2), .wanted = 2};
    outside_thread other;
    start_thread(&other, run_standstill, &all);
    CHECK_EQ(run_standstill(&all), 0);
    CHECK_EQ(join_thread(&other), 0);
    destroy_pool(all.pool);
}
