/* pipeline.c: weir_pipeline's order, bounds, waiting, failure and cancellation. */
#include "support.h"

enum stage { READ, TRANSFORM, WRITE, STAGES };
enum { MOST_LANES = 64 };

struct item {
    int64_t number;
    uint64_t value;
    void *buffer; /* kept across uses of the slot */
};

struct lane {
    struct stream *stream;
    pthread_t thread;
    gauge transforming;
    bool open;
};

/* A stream of `length` numbers whose callbacks check the pipeline's promises. A test adds its own
 * behaviour through the hook, which each stage calls for each item. */
struct stream {
    int64_t length;
    int (*hook)(struct stream *stream, enum stage stage, int64_t number);
    weir_pipeline_spec spec;

    int64_t read, written;
    bool ended;
    int slots, slots_finished;
    gauge stages[STAGES], held, finishing;
    counter transformed, lanes_opened, lanes_closed, signal;
    struct lane lanes[MOST_LANES];

    enum stage trouble_stage;
    int trouble_status;
    weir_group *group;
};

static int pass_stage(struct stream *stream, enum stage stage, int64_t number)
{
    gauge_enter(&stream->stages[stage]);
    int status = stream->hook ? stream->hook(stream, stage, number) : 0;
    gauge_leave(&stream->stages[stage]);
    return status;
}

static int read_number(void *slot, void *arg)
{
    struct item *item = slot;
    struct stream *stream = arg;

    CHECK(!stream->ended);
    if (!item->buffer) {
        CHECK_EQ((uintptr_t)slot % 128, 0);
        CHECK(item->number == 0 && item->value == 0);
        item->buffer = allocate(1);
        stream->slots++;
    }
    item->number = stream->read;
    int status =
        stream->read == stream->length ? WEIR_STOP : pass_stage(stream, READ, item->number);
    stream->ended = status != 0;
    if (status == 0) {
        stream->read++;
        gauge_enter(&stream->held);
    }
    return status;
}

static int transform_number(void *slot, void *arg)
{
    struct item *item = slot;
    struct stream *stream = arg;

    int status = pass_stage(stream, TRANSFORM, item->number);
    item->value = status == 0 ? scramble(item->number + 1) : 0;
    count_up(&stream->transformed);
    return status;
}

static int write_number(void *slot, void *arg)
{
    const struct item *item = slot;
    struct stream *stream = arg;

    CHECK_EQ(item->number, stream->written);
    CHECK_EQ(item->value, scramble(item->number + 1));
    int status = pass_stage(stream, WRITE, item->number);
    stream->written += status == 0;
    gauge_leave(&stream->held);
    return status;
}

static void finish_slot(void *slot, void *arg)
{
    struct item *item = slot;
    struct stream *stream = arg;

    for (enum stage stage = READ; stage < STAGES; stage++)
        CHECK_EQ(count_of(&stream->stages[stage].inside), 0);
    CHECK(item->buffer);
    free(item->buffer);
    item->buffer = NULL;
    stream->slots_finished++;
}

static int open_lane(int number, void *arg, void **local)
{
    struct stream *stream = arg;

    CHECK(number >= 0 && number < stream->spec.limit);
    struct lane *lane = &stream->lanes[number];
    CHECK(!lane->open);
    *lane = (struct lane){.stream = stream, .thread = pthread_self(), .open = true};
    count_up(&stream->lanes_opened);
    *local = lane;
    return 0;
}

static int transform_in_lane(void *slot, void *local)
{
    struct lane *lane = local;

    CHECK(lane->open && pthread_equal(lane->thread, pthread_self()));
    gauge_enter(&lane->transforming);
    int status = transform_number(slot, lane->stream);
    gauge_leave(&lane->transforming);
    return status;
}

static void close_lane(void *local, void *arg)
{
    struct lane *lane = local;
    struct stream *stream = arg;

    gauge_enter(&stream->finishing);
    CHECK(lane->open && pthread_equal(lane->thread, pthread_self()));
    CHECK_LE(count_of(&lane->transforming.peak), 1);
    lane->open = false;
    count_up(&stream->lanes_closed);
    gauge_leave(&stream->finishing);
}

static void use_lanes(struct stream *stream)
{
    stream->spec.local_init = open_lane;
    stream->spec.local_finish = close_lane;
}

/* Runs the pipeline, and checks what must hold however it ends. */
static int run_stream(void *arg)
{
    struct stream *stream = arg;
    weir_pipeline_spec spec = stream->spec;
    int limit = spec.limit ? spec.limit : weir_pool_workers(spec.pool);
    int window = spec.window ? spec.window : 4 * limit;

    spec.item_size = sizeof(struct item);
    spec.read = read_number;
    spec.transform = spec.local_init ? transform_in_lane : transform_number;
    spec.write = write_number;
    spec.item_finish = finish_slot;
    int status = weir_pipeline(&spec, stream);

    CHECK_LE(count_of(&stream->stages[READ].peak), 1);
    CHECK_LE(count_of(&stream->stages[TRANSFORM].peak), limit);
    CHECK_LE(count_of(&stream->stages[WRITE].peak), 1);
    CHECK_LE(count_of(&stream->held.peak), window);
    CHECK_LE(stream->slots, window);
    CHECK_EQ(stream->slots_finished, stream->slots);
    CHECK_EQ(count_of(&stream->lanes_closed), count_of(&stream->lanes_opened));
    CHECK_LE(count_of(&stream->finishing.peak), 1);
    if (status == 0)
        CHECK_EQ(stream->written, stream->length);
    return status;
}

static int run_stream_as_task(int workers, struct stream *stream)
{
    weir_pool *pool = make_pool(workers);
    int status = run_as_task(pool, run_stream, stream);
    destroy_pool(pool);
    return status;
}

/* ---- Order and bounds ---- */

static int dawdle_at_random(struct stream *stream, enum stage stage, int64_t number)
{
    switch (scramble(number * STAGES + stage + (stream->length << 20)) % 64) {
    case 0:
        return weir_sleep(WEIR_US(50));
    case 1:
        return weir_yield();
    case 2:
        hold_briefly();
        return 0;
    case 3:
        return weir_both(succeed, NULL, succeed, NULL);
    default:
        return 0;
    }
}

POOL_TEST(pipeline, matches_a_serial_map)
{
    weir_pool *pool = make_pool(workers);
    uint64_t seed = workers;

    for (int round = 0; round < TEST_SCALE(200, 60); round++) {
        struct stream stream = {.length = random_magnitude(&seed, 10)};
        stream.hook = round % 3 ? dawdle_at_random : NULL;
        stream.spec.pool = pool;
        stream.spec.limit = random_magnitude(&seed, 4);
        stream.spec.window = random_magnitude(&seed, 6);
        if (stream.spec.limit && random_next(&seed) % 2)
            use_lanes(&stream);
        CHECK_EQ(round % 2 ? run_stream(&stream) : run_as_task(pool, run_stream, &stream), 0);
    }
    destroy_pool(pool);
}

POOL_TEST(pipeline, long_stream_needs_little_stack)
{
    weir_pool *pool =
        make_pool_with((weir_pool_options){.workers = workers, .stack_size = 1 << 18});
    struct stream stream = {.length = TEST_SCALE(50000, 20000)};

    CHECK_EQ(run_as_task(pool, run_stream, &stream), 0);
    destroy_pool(pool);
}

static int stall_first_item(struct stream *stream, enum stage stage, int64_t number)
{
    if (stage == TRANSFORM && number == 0) {
        await_count(&stream->transformed, stream->spec.window - 1);
        hold_for(WEIR_MS(10)); /* time for a read too many */
        CHECK_EQ(count_of(&stream->held.inside), stream->spec.window);
    }
    return 0;
}

POOL_TEST(pipeline, slow_first_item_fills_the_window_and_no_more)
{
    struct stream stream = {.length = 1000, .hook = stall_first_item};

    stream.spec = (weir_pipeline_spec){.limit = 2, .window = 10};
    CHECK_EQ(run_stream_as_task(workers, &stream), 0);
}

static int write_slowly(struct stream *stream, enum stage stage, int64_t number)
{
    if (stage == WRITE && number % 100 == 0)
        await_count(&stream->held.inside, stream->spec.window);
    return 0;
}

POOL_TEST(pipeline, fast_reader_is_held_to_the_window)
{
    struct stream stream = {.length = 1000, .hook = write_slowly};

    stream.spec = (weir_pipeline_spec){.limit = 3, .window = 16};
    CHECK_EQ(run_stream_as_task(workers, &stream), 0);
    CHECK_EQ(stream.slots, 16);
}

TEST(pipeline, widest_limit_and_window_cost_nothing_until_used)
{
    struct stream stream = {.length = 1000};

    stream.spec = (weir_pipeline_spec){.limit = WEIR_UNBOUNDED, .window = WEIR_UNBOUNDED};
    CHECK_EQ(run_stream_as_task(1, &stream), 0);
    CHECK_EQ(stream.slots, 1);
}

/* Transforms end only once `limit` are in progress: at the start, and again after a stall. */
static int gather_transforms(struct stream *stream, enum stage stage, int64_t number)
{
    int limit = stream->spec.limit;

    if (stage == TRANSFORM) {
        count_up(&stream->signal);
        await_count(&stream->signal, (number / limit + 1) * limit);
    }
    return stage == WRITE && number == 0 ? weir_sleep(WEIR_MS(10)) : 0;
}

POOL_TEST(pipeline, limit_counts_suspended_transforms)
{
    struct stream stream = {.length = 200, .hook = gather_transforms, .spec.limit = 20};

    CHECK_EQ(run_stream_as_task(workers, &stream), 0);
    CHECK_EQ(count_of(&stream.stages[TRANSFORM].peak), 20);
}

/* As in a dialogue, where the next request comes only once the last is answered. */
static int read_after_each_write(struct stream *stream, enum stage stage, int64_t number)
{
    if (stage == READ)
        await_count(&stream->signal, number);
    if (stage == WRITE)
        count_up(&stream->signal);
    return 0;
}

POOL_TEST(pipeline, waiting_read_holds_back_no_item)
{
    for (int limit = 1; limit <= 3; limit++) {
        struct stream stream = {.length = 50, .hook = read_after_each_write, .spec.limit = limit};
        CHECK_EQ(run_stream_as_task(workers, &stream), 0);
    }
}

static int read_slowly(struct stream *stream, enum stage stage, int64_t number)
{
    (void)stream, (void)number;
    return stage == READ ? weir_sleep(WEIR_US(200)) : 0;
}

POOL_TEST(pipeline, slow_read_does_not_make_lanes_start_over)
{
    struct stream stream = {.length = 100, .hook = read_slowly, .spec.limit = 3};

    use_lanes(&stream);
    CHECK_EQ(run_stream_as_task(workers, &stream), 0);
    CHECK_LE(count_of(&stream.lanes_opened), 3);
}

/* ---- Suspension and the calling thread ---- */

static int hold_at_random(struct stream *stream, enum stage stage, int64_t number)
{
    if (scramble(number * STAGES + stage) % 8 == 0)
        hold_briefly();
    CHECK_EQ(stats_of(stream->spec.pool).suspended, 0);
    return 0;
}

POOL_TEST(pipeline, never_suspends_unless_a_callback_waits)
{
    weir_pool *pool = make_pool(workers);

    for (int lanes = 0; lanes < 2; lanes++) {
        struct stream stream = {.length = 1000, .hook = hold_at_random};
        stream.spec = (weir_pipeline_spec){.pool = pool, .limit = 4, .window = 5};
        if (lanes)
            use_lanes(&stream);
        CHECK_EQ(run_as_task(pool, run_stream, &stream), 0);
    }
    destroy_pool(pool);
}

POOL_TEST(pipeline, runs_on_the_caller_when_no_worker_is_free)
{
    struct stream stream = {.length = 1000, .spec.pool = make_pool(workers)};
    occupation busy;

    occupy_workers(&busy, stream.spec.pool, workers);
    CHECK_EQ(run_stream(&stream), 0);
    release_workers(&busy);
    destroy_pool(stream.spec.pool);
}

/* ---- Failure and cancellation, on endless streams ---- */

static int fail_at_item_100(struct stream *stream, enum stage stage, int64_t number)
{
    return stage == stream->trouble_stage && number == 100 ? stream->trouble_status : 0;
}

POOL_TEST(pipeline, failure_in_any_stage_ends_it)
{
    const int statuses[] = {FAILURE, -ECANCELED, WEIR_BREAK};

    for (enum stage stage = READ; stage < STAGES; stage++)
        for (int i = 0; i < LENGTH_OF(statuses); i++) {
            struct stream stream = {.length = INT64_MAX, .hook = fail_at_item_100, .spec.limit = 4};
            stream.trouble_stage = stage;
            stream.trouble_status = statuses[i];
            use_lanes(&stream);
            CHECK_EQ(run_stream_as_task(workers, &stream), statuses[i]);
            CHECK_LE(stream.written, 100);
        }
}

static int fail_beside_sleepers(struct stream *stream, enum stage stage, int64_t number)
{
    if ((stage == TRANSFORM && number == 0) || (stage == READ && number == 2))
        return sleep_until_cancelled(&stream->signal);
    if (stage == READ)
        return 0;
    await_count(&stream->signal, 2);
    return FAILURE;
}

POOL_TEST(pipeline, failure_cancels_the_callbacks_in_progress)
{
    struct stream stream = {.length = INT64_MAX, .hook = fail_beside_sleepers, .spec.limit = 3};

    CHECK_EQ(run_stream_as_task(workers, &stream), FAILURE);
    CHECK_EQ(stream.written, 0);
}

static int refuse_lane(int number, void *arg, void **local)
{
    (void)number, (void)arg, (void)local;
    return FAILURE;
}

POOL_TEST(pipeline, failing_local_init_ends_it)
{
    struct stream stream = {.length = INT64_MAX};

    stream.spec = (weir_pipeline_spec){.local_init = refuse_lane, .local_finish = close_lane};
    CHECK_EQ(run_stream_as_task(workers, &stream), FAILURE);
    CHECK_EQ(count_of(&stream.transformed), 0);
}

static int cancel_at_item_100(struct stream *stream, enum stage stage, int64_t number)
{
    if (stage != stream->trouble_stage || number != 100)
        return 0;
    if (stream->spec.token)
        weir_token_cancel(stream->spec.token);
    else
        weir_group_cancel(stream->group);
    return 0;
}

POOL_TEST(pipeline, cancellation_ends_it)
{
    weir_pool *pool = make_pool(workers);

    for (int round = 0; round < 2 * STAGES; round++) {
        struct stream stream = {.length = INT64_MAX, .hook = cancel_at_item_100};
        stream.trouble_stage = round / 2;
        stream.spec.token = round % 2 ? make_token() : NULL;
        CHECK_EQ(run_cancellable(pool, &stream.group, run_stream, &stream), -ECANCELED);
        CHECK_LE(stream.written, 101);
        if (stream.spec.token)
            weir_token_destroy(stream.spec.token);
    }
    destroy_pool(pool);
}

static int sleep_in_read(struct stream *stream, enum stage stage, int64_t number)
{
    return stage == READ && number == 5 ? sleep_until_cancelled(&stream->signal) : 0;
}

POOL_TEST(pipeline, token_wakes_a_waiting_read_and_stays_cancelled)
{
    weir_pool *pool = make_pool(workers);
    struct stream stream = {.length = INT64_MAX, .hook = sleep_in_read, .spec.token = make_token()};
    struct stream late = {.length = 1, .spec = {.pool = pool, .token = stream.spec.token}};

    weir_task *task = spawn(pool, run_stream, &stream);
    hold_until_open(&stream.signal);
    weir_token_cancel(stream.spec.token);
    CHECK_EQ(weir_join(task), -ECANCELED);

    CHECK_EQ(run_stream(&late), -ECANCELED);
    CHECK_EQ(late.slots, 0);
    weir_token_destroy(stream.spec.token);
    destroy_pool(pool);
}

TEST(pipeline, refuses_bad_input)
{
    const weir_pipeline_spec good = {
        .item_size = 1, .read = read_number, .transform = transform_number, .write = write_number};
    weir_pipeline_spec bad[] = {good, good, good, good, good, good, good};

    bad[0].item_size = 0;
    bad[1].item_size = SIZE_MAX;
    bad[2].read = NULL;
    bad[3].transform = NULL;
    bad[4].write = NULL;
    bad[5].limit = -1;
    bad[6].window = -1;
    for (int i = 0; i < LENGTH_OF(bad); i++)
        CHECK_EQ(weir_pipeline(&bad[i], NULL), -EINVAL);
    CHECK_EQ(weir_pipeline(NULL, NULL), -EINVAL);

    bad[0].item_size = PTRDIFF_MAX / 4;
    CHECK_TOO_LARGE(weir_pipeline(&bad[0], NULL));
}
