/* stages.c: pipelines with a list of stages, and how a pipeline shares workers. */
#include "support.h"

enum { MOST_STAGES = 7, MOST_LANES = 16 };

/* Reading is step 0, and the stages are steps 1 and up. The write, if any, comes last. */
struct parcel {
    int64_t number;
    int step;
    uint64_t digest;
};

struct line {
    int64_t length;
    const char *shape; /* a letter for each stage: 's' is in order, and 'p' is parallel */
    bool writes;
    int (*hook)(struct line *line, int step, int64_t number);
    weir_pipeline_spec spec;

    int limit;
    int64_t next[MOST_STAGES + 2]; /* plain, so that TSan checks the in-order steps' ordering */
    gauge steps[MOST_STAGES + 2], parallel, held, lanes[MOST_LANES];
    counter finished, signal, locals;
    int failing_step;
};

static int step_count(const struct line *line)
{
    return 1 + (int)strlen(line->shape) + line->writes;
}

static bool is_parallel(const struct line *line, int step)
{
    return step > 0 && line->shape[step - 1] == 'p';
}

static uint64_t digest_after(int64_t number, int steps)
{
    uint64_t digest = (uint64_t)number;
    for (int step = 0; step < steps; step++)
        digest = scramble(digest + (uint64_t)step);
    return digest;
}

static int take_step(void *slot, void *arg)
{
    struct parcel *parcel = slot;
    struct line *line = arg;
    int step = parcel->step++, lane = weir_lane();
    gauge_enter(&line->steps[step]);
    if (is_parallel(line, step)) {
        CHECK(lane >= 0 && lane < line->limit);
        gauge_enter(&line->parallel);
        gauge_enter(&line->lanes[lane]);
    } else {
        CHECK_EQ(lane, -1);
        CHECK_EQ(parcel->number, line->next[step]++);
    }
    CHECK_EQ(parcel->digest, digest_after(parcel->number, step));
    int status = line->hook ? line->hook(line, step, parcel->number) : 0;
    parcel->digest = scramble(parcel->digest + (uint64_t)step);
    if (lane >= 0) {
        gauge_leave(&line->lanes[lane]);
        gauge_leave(&line->parallel);
    }
    gauge_leave(&line->steps[step]);
    if (parcel->step == step_count(line)) {
        gauge_leave(&line->held);
        count_up(&line->finished);
    }
    return status;
}

static int read_parcel(void *slot, void *arg)
{
    struct line *line = arg;
    if (line->next[0] == line->length)
        return WEIR_STOP;
    gauge_enter(&line->held);
    *(struct parcel *)slot = (struct parcel){line->next[0], 0, (uint64_t)line->next[0]};
    return take_step(slot, line);
}

/* A lane's local is its own gauge. */
static struct line *line_with_locals;

static int open_local(int lane, void *line, void **local)
{
    count_up(&((struct line *)line)->locals);
    *local = &((struct line *)line)->lanes[lane];
    return 0;
}

static void close_local(void *local, void *line)
{
    CHECK_EQ(count_of(&((gauge *)local)->inside), 0);
    atomic_fetch_sub(&((struct line *)line)->locals, 1);
}

static int take_step_with_local(void *slot, void *local)
{
    CHECK_EQ(local, &line_with_locals->lanes[weir_lane()]);
    return take_step(slot, line_with_locals);
}

/* Runs the pipeline, and checks what must hold however it ends. */
static int run_line(void *arg)
{
    struct line *line = line_with_locals = arg;
    weir_pipeline_spec spec = line->spec;
    weir_stage stages[MOST_STAGES];
    int in_order = 1 + line->writes;
    for (; line->shape[spec.stage_count]; spec.stage_count++) {
        bool is_serial = !is_parallel(line, spec.stage_count + 1);
        stages[spec.stage_count] = (weir_stage){
            spec.local_init && !is_serial ? take_step_with_local : take_step, is_serial};
        in_order += is_serial;
    }
    spec.item_size = sizeof(struct parcel);
    spec.read = read_parcel;
    spec.stages = stages;
    spec.write = line->writes ? take_step : NULL;
    line->limit = spec.limit ? spec.limit : weir_pool_workers(spec.pool);
    int status = weir_pipeline(&spec, line);

    for (int step = 0; step < step_count(line); step++) {
        CHECK_EQ(count_of(&line->steps[step].inside), 0);
        CHECK(is_parallel(line, step) || count_of(&line->steps[step].peak) <= 1);
    }
    for (int lane = 0; lane < MOST_LANES; lane++)
        CHECK_LE(count_of(&line->lanes[lane].peak), 1);
    CHECK_LE(count_of(&line->parallel.peak), line->limit);
    CHECK_LE(count_of(&line->held.peak), spec.window ? spec.window : 4 * line->limit + in_order);
    CHECK_EQ(count_of(&line->locals), 0);
    CHECK_EQ(weir_lane(), -1);
    if (status == 0)
        CHECK_EQ(count_of(&line->finished), line->length);
    return status;
}

static int run_line_as_task(int workers, struct line *line)
{
    weir_pool *pool = make_pool(workers);
    int status = run_as_task(pool, run_line, line);
    destroy_pool(pool);
    return status;
}

static int dawdle(struct line *line, int step, int64_t number)
{
    counter calls = 0;
    switch (scramble((uint64_t)(number * 16 + step + (line->length << 20))) % 64) {
    case 0:
        return weir_sleep(WEIR_US(50));
    case 1:
        return weir_yield();
    case 2:
        hold_briefly();
        return 0;
    case 3:
        return weir_for(0, 50, count_index, &calls, NULL);
    default:
        return 0;
    }
}

POOL_TEST(stages, any_shape_matches_its_serial_form)
{
    weir_pool *pool = make_pool(workers);
    uint64_t seed = (uint64_t)workers;
    for (int round = 0; round < TEST_SCALE(200, 60); round++) {
        char shape[MOST_STAGES + 1] = "";
        for (int i = 0; i < round % (MOST_STAGES + 1); i++)
            shape[i] = random_next(&seed) % 2 ? 's' : 'p';
        struct line line = {.shape = shape, .hook = round % 3 ? dawdle : NULL, .spec.pool = pool};
        line.length = random_magnitude(&seed, 9);
        line.writes = random_next(&seed) % 2;
        line.spec.limit = (int)random_magnitude(&seed, 4);
        line.spec.window = (int)random_magnitude(&seed, 5);
        if (random_next(&seed) % 3 == 0) {
            line.spec.local_init = open_local;
            line.spec.local_finish = close_local;
        }
        CHECK_EQ(random_next(&seed) % 2 ? run_line(&line) : run_as_task(pool, run_line, &line), 0);
    }
    destroy_pool(pool);
}

/* Item 0 in the last step meets item 1 in the one before, and so on back to the read. */
static int meet_in_every_step(struct line *line, int step, int64_t number)
{
    if (step + number == step_count(line) - 1) {
        count_up(&line->signal);
        await_count(&line->signal, step_count(line));
    }
    return 0;
}

POOL_TEST(stages, all_of_them_overlap_whatever_the_limit)
{
    struct line serial = {.length = 20, .shape = "sss", .hook = meet_in_every_step};
    struct line mixed = {.length = 20, .shape = "sspss", .hook = meet_in_every_step};
    mixed.writes = true;
    mixed.spec.limit = 1;
    CHECK_EQ(run_line_as_task(workers, &serial) | run_line_as_task(workers, &mixed), 0);
}

static int gather_in_the_second_parallel_stage(struct line *line, int step, int64_t number)
{
    if (step == 3 && number < line->limit) {
        count_up(&line->signal);
        await_count(&line->signal, line->limit);
    }
    return 0;
}

POOL_TEST(stages, the_limit_is_reached_while_in_order_stages_run_too)
{
    struct line line = {.length = 50, .shape = "psp", .spec.limit = 5};
    line.hook = gather_in_the_second_parallel_stage;
    CHECK_EQ(run_line_as_task(workers, &line), 0);
    CHECK_EQ(count_of(&line.parallel.peak), 5);
}

static int read_after_each_finishes(struct line *line, int step, int64_t number)
{
    if (step == 0)
        await_count(&line->finished, (int)number);
    return 0;
}

POOL_TEST(stages, a_waiting_read_holds_back_no_item)
{
    for (int locals = 0; locals < 2; locals++) {
        struct line line = {.length = 50, .shape = "spsp", .hook = read_after_each_finishes};
        line.spec.limit = 1 + locals;
        line.spec.local_init = locals ? open_local : NULL;
        line.spec.local_finish = close_local;
        CHECK_EQ(run_line_as_task(workers, &line), 0);
    }
}

static int fail_at_item_30(struct line *line, int step, int64_t number)
{
    return step == line->failing_step && number == 30 ? FAILURE : dawdle(line, step, number);
}

POOL_TEST(stages, a_failure_in_any_of_them_stops_the_item_and_all_behind_it)
{
    for (int step = 0; step <= 5; step++) {
        struct line line = {.length = INT32_MAX, .shape = "spps", .hook = fail_at_item_30};
        line.writes = true;
        line.failing_step = step;
        CHECK_EQ(run_line_as_task(workers, &line), FAILURE);
        CHECK_LE(line.next[5], 30 + (step == 5));
    }
}

/* ---- Sharing workers. Nothing below waits through weir, so each party needs a worker. ---- */

struct meeting {
    counter arrived;
    int attendance;
};

/* It computes, so that no worker can be lent out in its place. */
static int attend(int64_t index, void *arg)
{
    (void)index;
    struct meeting *meeting = arg;
    count_up(&meeting->arrived);
    compute_until_count(&meeting->arrived, meeting->attendance);
    return 0;
}

static int loop_on_every_worker(struct line *line, int step, int64_t number)
{
    struct meeting meeting = {.attendance = line->limit};
    if (step != 1 || number % 8 != 7)
        return 0;
    return weir_for(0, line->limit, attend, &meeting, &(weir_for_options){.max_grain = 1});
}

POOL_TEST(stages, a_loop_inside_one_gets_every_worker)
{
    struct line inside = {.length = 80, .shape = "ss", .hook = loop_on_every_worker};
    struct line outside = inside;
    CHECK_EQ(run_line_as_task(workers, &inside), 0);
    CHECK_EQ(run_on_new_pool(workers, run_line, &outside), 0);
}

enum { TRIVIAL_ITEMS = 3000 };

static int meet_after_trivial_items(struct line *line, int step, int64_t number)
{
    if (step == 0)
        stagger((int)number);
    if (step == 1 && number >= TRIVIAL_ITEMS) {
        count_up(&line->signal);
        compute_until_count(&line->signal, line->limit);
    }
    return 0;
}

POOL_TEST(stages, lanes_come_back_when_trivial_items_turn_slow)
{
    for (int locals = 0; locals < 2; locals++) {
        struct line line = {.length = TRIVIAL_ITEMS + 50, .shape = "p"};
        line.hook = meet_after_trivial_items;
        line.spec.local_init = locals ? open_local : NULL;
        line.spec.local_finish = close_local;
        CHECK_EQ(run_line_as_task(workers, &line), 0);
    }
}

/* ---- Limits ---- */

static int read_three(void *slot, void *count)
{
    *(int *)slot = 0;
    return count_up(count) <= 3 ? 0 : WEIR_STOP;
}

static int add_one(void *slot, void *count)
{
    (void)count;
    ++*(int *)slot;
    return 0;
}

static int expect_all_stages_passed(void *slot, void *count)
{
    (void)count;
    return *(int *)slot == WEIR_MAX_STAGES ? 0 : FAILURE;
}

TEST(stages, it_takes_the_most_and_refuses_a_bad_list)
{
    static weir_stage stages[WEIR_MAX_STAGES + 1];
    for (int i = 0; i < LENGTH_OF(stages); i++)
        stages[i] = (weir_stage){add_one, i % 2};
    const weir_pipeline_spec good = {.item_size = sizeof(int),
                                     .read = read_three,
                                     .write = expect_all_stages_passed,
                                     .stages = stages,
                                     .stage_count = WEIR_MAX_STAGES};
    weir_pipeline_spec bad[] = {good, good, good, good, good};
    bad[0].stage_count++;
    bad[1].stage_count = -1;
    bad[2].stages = NULL;
    bad[3].transform = add_one;
    bad[4].stages = (weir_stage[]){{add_one, false}, {NULL, false}};
    bad[4].stage_count = 2;
    counter reads = 0;
    for (int i = 0; i < LENGTH_OF(bad); i++)
        CHECK_EQ(weir_pipeline(&bad[i], &reads), -EINVAL);
    CHECK_EQ(count_of(&reads), 0);
    CHECK_EQ(weir_pipeline(&good, &reads), 0);
    CHECK_EQ(count_of(&reads), 4);
}
