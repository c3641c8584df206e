/* run_wavefront.c: a loop from the front, whose bodies each keep their thread until a lower index
 * has ended. It has a pool of its own, in which nothing shares a thread. */
#include "program/random.h"
#include "program/run.h"

enum { MOST_ROWS = 40 };

struct wavefront {
    int reach;
    bool is_rehearsal;
    struct row {
        weir_time cost;
        bool sleeps, ends_in_task;
        weir_task *task;
        atomic_int has_ended;
    } rows[MOST_ROWS];
};

static int end_row(void *row)
{
    host_raise(&((struct row *)row)->has_ended);
    return 0;
}

static int run_rows(int64_t begin, int64_t end, void *arg)
{
    struct wavefront *wave = arg;
    for (int64_t index = begin; index < end && !wave->is_rehearsal; index++) {
        struct row *row = &wave->rows[index];
        if (index >= wave->reach)
            host_await(&row[-wave->reach].has_ended, 1);
        if (row->sleeps)
            EXPECT_SUCCESS(weir_sleep(row->cost));
        else
            host_compute(row->cost);
        EXPECT_SUCCESS(row->ends_in_task ? weir_spawn(NULL, end_row, row, &row->task)
                                         : end_row(row));
    }
    return 0;
}

static int run_row(int64_t index, void *wave)
{
    return run_rows(index, index + 1, wave);
}

void run_wavefront(uint64_t seed)
{
    struct random dice = {seed};
    if (!random_one_in(&dice, 16) || !host_keeps_time())
        return;
    struct wavefront wave = {.reach = random_between(&dice, 1, 3)};
    int count = random_between(&dice, 2, MOST_ROWS);
    for (struct row *row = wave.rows; row < wave.rows + count; row++) {
        row->cost = random_scale(&dice, 6, random_one_in(&dice, 8) ? 17 : 9);
        row->sleeps = random_one_in(&dice, 8);
        row->ends_in_task = random_one_in(&dice, 64);
    }
    weir_for_options options = {.from_front = true};
    options.limit = random_between(&dice, 0, 5);
    options.grain = random_between(&dice, 0, 2);
    weir_pool_options pool = {.workers = random_between(&dice, 1, 4), .stack_size = 128 << 10};
    EXPECT_SUCCESS(weir_pool_create(&options.pool, &pool));
    bool is_ranged = random_one_in(&dice, 3);
    /* After a rehearsal with empty bodies, the loop hands out long chunks. */
    for (int runs_left = random_between(&dice, 1, 2); runs_left > 0; runs_left--) {
        wave.is_rehearsal = runs_left > 1;
        EXPECT_SUCCESS(is_ranged ? weir_for_range(0, count, run_rows, &wave, &options)
                                 : weir_for(0, count, run_row, &wave, &options));
    }
    for (int index = 0; index < count; index++) {
        if (wave.rows[index].task)
            EXPECT_SUCCESS(weir_join(wave.rows[index].task));
        EXPECT(wave.rows[index].has_ended == 1, "row %d of a wavefront did not run once", index);
    }
    EXPECT_SUCCESS(weir_pool_destroy(options.pool));
}
