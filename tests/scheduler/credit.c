/* credit.c: loans above capacity end every deadlock, and are no way round the bound. */
#include "fixtures.h"

typedef struct {
    int ends[2];
    weir_fn *wait; /* returns once the pipe is written to */
} signal_pipe;

static int poll_between_sleeps(void *arg)
{
    const signal_pipe *line = arg;
    while (weir_wait_fd(line->ends[0], POLLIN, 0) != 0)
        CHECK_EQ(weir_sleep(WEIR_MS(1)), 0);
    return 0;
}

static int read_a_byte(void *arg)
{
    const signal_pipe *line = arg;
    return read(line->ends[0], &(char){0}, 1) != 1;
}

static int block_in_read(void *line)
{
    return weir_blocking(read_a_byte, line);
}

static int write_a_byte(void *arg)
{
    const signal_pipe *line = arg;
    return write(line->ends[1], "", 1) != 1;
}

static int spawn_reader_then_writer(void *arg)
{
    signal_pipe *line = arg;
    CHECK_EQ(pipe(line->ends), 0);
    weir_task *reader = spawn(NULL, line->wait, line);
    CHECK_EQ(run_as_task(NULL, write_a_byte, line), 0);
    CHECK_EQ(weir_join(reader), 0);
    return close(line->ends[0]) | close(line->ends[1]);
}

/* Each parent fills its pool, and its first child seems to need nothing but time. */
POOL_TEST(credit, a_child_that_sleeps_or_blocks_may_need_its_sibling)
{
    signal_pipe lines[] = {{.wait = poll_between_sleeps}, {.wait = block_in_read}};
    weir_pool *pools[LENGTH_OF(lines)];
    weir_task *parents[LENGTH_OF(lines)];
    for (int i = 0; i < LENGTH_OF(lines); i++) {
        pools[i] = make_pool_with((weir_pool_options){.workers = workers, .capacity = 1});
        parents[i] = spawn(pools[i], spawn_reader_then_writer, &lines[i]);
    }
    for (int i = 0; i < LENGTH_OF(lines); i++) {
        CHECK_EQ(weir_join(parents[i]), 0);
        destroy_pool(pools[i]);
    }
}

static int try_to_spawn(int64_t index, void *group)
{
    (void)index;
    return weir_submit(&(weir_task_spec){.fn = succeed, .group = group, .no_wait = true}, NULL);
}

POOL_TEST(credit, a_thread_gets_no_new_loan_by_starting_a_new_loop)
{
    weir_for_options options = {
        .pool = make_pool_with((weir_pool_options){.workers = workers, .capacity = workers})};
    occupation busy;
    occupy_workers(&busy, options.pool, workers);
    CHECK_EQ(weir_for(0, 1, try_to_spawn, busy.group, &options), 0);
    CHECK_EQ(weir_for(0, 1, try_to_spawn, busy.group, &options), -EAGAIN);
    release_workers(&busy);
    destroy_pool(options.pool);
}

/* ---- Stalls ---- */

enum { CAPACITY = 20, CROWD = 20 * CAPACITY };

typedef struct {
    weir_fn *wait; /* what each of the crowd does until the gate opens */
    weir_fn *beat; /* if set, what a heartbeat task does meanwhile */
    weir_time timeout;
    weir_semaphore *gate;
    int ends[2];
    weir_pool *pool;
    weir_task *host;
    counter spawned;
} crowd;

static int sleep_for_ever(void *unused)
{
    (void)unused;
    return weir_sleep(WEIR_FOREVER);
}

static int spawn_and_join(void *unused)
{
    return run_as_task(NULL, succeed, unused);
}

static int beat_until_all_are_in(void *arg)
{
    crowd *self = arg;
    while (count_of(&self->spawned) < CROWD)
        CHECK_EQ(weir_sleep(WEIR_MS(20)) | self->beat(NULL), 0);
    return 0;
}

static int spawn_crowd(void *arg)
{
    crowd *self = arg;
    weir_group *group = make_group((weir_group_options){.timeout = self->timeout});
    weir_task *heartbeat = self->beat ? spawn(NULL, beat_until_all_are_in, self) : NULL;
    while (count_of(&self->spawned) < CROWD && weir_group_spawn(group, self->wait, self) == 0)
        count_up(&self->spawned);
    if (heartbeat)
        CHECK_EQ(weir_join(heartbeat), 0);
    weir_group_cancel(group);
    return weir_group_destroy(group);
}

static void start_crowd(crowd *self, int workers, int permits)
{
    self->gate = make_semaphore(permits);
    CHECK_EQ(pipe(self->ends), 0);
    self->pool = make_pool_with((weir_pool_options){.workers = workers, .capacity = CAPACITY});
    self->host = spawn(self->pool, spawn_crowd, self);
}

static void finish_crowd(crowd *self)
{
    CHECK_EQ(close(self->ends[1]), 0);
    CHECK_EQ(weir_join(self->host), -ECANCELED);
    destroy_pool(self->pool);
    weir_semaphore_destroy(self->gate);
    CHECK_EQ(close(self->ends[0]), 0);
}

static int acquire_gate(void *arg)
{
    const crowd *self = arg;
    return acquire_permit(self->gate);
}

static int join_an_acquirer(void *self)
{
    weir_task *child;
    int status = weir_spawn(NULL, acquire_gate, self, &child);
    return status ? status : weir_join(child);
}

/* At a steady rate, or a falling one, these would outlast the test's timeout. */
POOL_TEST(credit, tasks_that_must_be_alive_together_get_in_at_a_growing_rate)
{
    crowd crowds[] = {{.wait = acquire_gate},
                      {.wait = sleep_for_ever},
                      {.wait = join_an_acquirer},
                      {.wait = acquire_gate, .timeout = AN_HOUR},
                      {.wait = acquire_gate, .beat = succeed},
                      {.wait = acquire_gate, .beat = spawn_and_join}};
    for (int i = 0; i < LENGTH_OF(crowds); i++)
        start_crowd(&crowds[i], workers, 0);
    for (int i = 0; i < LENGTH_OF(crowds); i++) {
        hold_until_count(&crowds[i].spawned, CROWD);
        finish_crowd(&crowds[i]);
    }
}

static int sleep_an_hour(void *unused)
{
    (void)unused;
    return weir_sleep(AN_HOUR);
}

static int await_descriptor(void *arg)
{
    const crowd *self = arg;
    return weir_wait_fd(self->ends[0], POLLIN, WEIR_FOREVER);
}

static int read_to_the_end(void *arg)
{
    const crowd *self = arg;
    return (int)read(self->ends[0], &(char){0}, 1);
}

static int block_to_the_end(void *self)
{
    return weir_blocking(read_to_the_end, self);
}

static int acquire_within_an_hour(void *self)
{
    return weir_within(AN_HOUR, acquire_gate, self) ? -ECANCELED : 0;
}

static int sleep_with_the_permit(void *arg)
{
    crowd *self = arg;
    int status = acquire_gate(self);
    return status ? status : sleep_an_hour(NULL) | release_permit(self->gate);
}

POOL_TEST(credit, tasks_whose_waits_will_end_by_themselves_stay_within_capacity)
{
    crowd crowds[] = {{.wait = sleep_an_hour},
                      {.wait = await_descriptor},
                      {.wait = block_to_the_end},
                      {.wait = acquire_within_an_hour},
                      {.wait = sleep_with_the_permit}};
    weir_time start = weir_now();
    for (int i = 0; i < LENGTH_OF(crowds); i++)
        start_crowd(&crowds[i], workers, crowds[i].wait == sleep_with_the_permit);
    for (int i = 0; i < LENGTH_OF(crowds); i++)
        hold_until_count(&crowds[i].spawned, CAPACITY);
    hold_for(WEIR_MS(400));
    for (int i = 0; i < LENGTH_OF(crowds); i++) {
        int spawned = count_of(&crowds[i].spawned);
        CHECK_LE(spawned, CAPACITY + (weir_now() - start) / WEIR_SECONDS(1));
        weir_task_cancel(crowds[i].host);
    }
    for (int i = 0; i < LENGTH_OF(crowds); i++)
        finish_crowd(&crowds[i]);
}
