/* overdraft.c: a spawner inside weir's work may go above capacity, by so much and no more. */
#include "../inspect/dumps.h"
#include "process.h"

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
POOL_TEST(overdraft, a_child_that_sleeps_or_blocks_may_need_its_sibling)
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

POOL_TEST(overdraft, a_thread_gets_no_new_one_by_starting_a_new_loop)
{
    weir_for_options options = {.pool = make_pool_with((weir_pool_options){
                                    .workers = workers, .capacity = workers, .overdraft = 1})};
    occupation busy;
    occupy_workers(&busy, options.pool, workers);
    CHECK_EQ(weir_for(0, 1, try_to_spawn, busy.group, &options), 0);
    CHECK_EQ(weir_for(0, 1, try_to_spawn, busy.group, &options), -EAGAIN);
    release_workers(&busy);
    destroy_pool(options.pool);
}

/* Returns how many got in. */
static int spawn_until_refused(void *group)
{
    int admitted = 0;
    counter started = 0;
    weir_task_spec spec = {
        .fn = sleep_until_cancelled, .arg = &started, .group = group, .no_wait = true};
    while (weir_submit(&spec, NULL) == 0)
        admitted++;
    weir_group_cancel(group);
    CHECK_EQ(weir_group_destroy(group), -ECANCELED);
    return admitted;
}

static int count_room_of_a_task(weir_pool_options options)
{
    weir_pool *pool = make_pool_with(options);
    int admitted = run_as_task(pool, spawn_until_refused, make_sharing_group(pool));
    CHECK_EQ(stats_of(pool).peak_outstanding, admitted + 1);
    CHECK_EQ(stats_of(pool).over_capacity, admitted + 1 - (int)options.capacity);
    destroy_pool(pool);
    return admitted + 1 - (int)options.capacity;
}

POOL_TEST(overdraft, is_a_sixteenth_of_the_capacity_from_16_to_1024_unless_it_is_set)
{
    weir_pool_options options = {.workers = workers, .stack_size = 128 << 10};
    options.capacity = 5;
    CHECK_EQ(count_room_of_a_task(options), 16);
    options.capacity = 320;
    CHECK_EQ(count_room_of_a_task(options), 20);
    options.capacity = 20000;
    if (!TEST_IS_INSTRUMENTED)
        CHECK_EQ(count_room_of_a_task(options), 1024);
    options.capacity = 5, options.overdraft = 3;
    CHECK_EQ(count_room_of_a_task(options), 3);
    options.overdraft = -1;
    CHECK_EQ(weir_pool_create(&(weir_pool *){NULL}, &options), -EINVAL);
}

enum { VERTICES = TEST_SCALE(50000, 3000) };

typedef struct {
    weir_group *group;
    counter next;
} worklist;

static int visit(void *arg)
{
    worklist *list = arg;
    weir_task_spec spec = {.fn = visit, .arg = list, .group = list->group, .no_wait = true};
    for (int edge = 0; edge < 4 && count_up(&list->next) < VERTICES; edge++)
        submit_member(spec);
    return 0;
}

POOL_TEST(overdraft, a_worklist_is_never_held_however_far_above_capacity)
{
    weir_pool *pool = make_pool_with((weir_pool_options){.workers = workers, .capacity = 8});
    worklist list = {.group = make_group((weir_group_options){.pool = pool})};
    spawn_members(list.group, 1, visit, &list);
    CHECK_EQ(weir_group_destroy(list.group), 0);
    CHECK_EQ(stats_of(pool).completed, VERTICES);
    CHECK_LE(VERTICES / 4, stats_of(pool).peak_outstanding);
    destroy_pool(pool);
}

/* ---- The valve ---- */

typedef struct {
    weir_pool *pool;
    weir_semaphore *gate;
    weir_task *task;
    counter spawned;
} producer;

static int produce_for_ever(void *arg)
{
    producer *self = arg;
    weir_group *group = make_group((weir_group_options){0});
    while (weir_group_spawn(group, acquire_permit, self->gate) == 0)
        count_up(&self->spawned);
    return weir_group_destroy(group);
}

static void start_producer(producer *self, int workers, size_t capacity, int overdraft)
{
    self->pool = make_pool_with(
        (weir_pool_options){.workers = workers, .capacity = capacity, .overdraft = overdraft});
    self->gate = make_semaphore(0);
    self->task = spawn(self->pool, produce_for_ever, self);
    hold_until_count(&self->spawned, (int)capacity - 1 + overdraft);
}

static void stop_producer(producer *self)
{
    weir_task_cancel(self->task);
    CHECK_EQ(weir_join(self->task), -ECANCELED);
    weir_semaphore_destroy(self->gate);
    destroy_pool(self->pool);
}

POOL_TEST(valve, is_not_needed_by_a_spawner_whose_child_has_ended)
{
    producer self = {0};
    start_producer(&self, workers, 1, 8);
    /* More than the valve would ever let in. */
    for (int ended = 1; ended <= 200; ended++) {
        weir_semaphore_release(self.gate);
        hold_until_count(&self.spawned, 8 + ended);
    }
    stop_producer(&self);
}

static int produce_beside_busy_workers(void *arg)
{
    producer *self = arg;
    return acquire_permit(self->gate) | produce_for_ever(self);
}

POOL_TEST(valve, stays_shut_while_no_worker_is_idle)
{
    producer self = {.gate = make_semaphore(0)};
    self.pool = make_pool_with(
        (weir_pool_options){.workers = workers, .capacity = (size_t)workers + 1, .overdraft = 2});
    self.task = spawn(self.pool, produce_beside_busy_workers, &self);
    hold_until_suspended(self.pool, 1);
    occupation busy;
    occupy_workers(&busy, self.pool, workers);
    weir_semaphore_release(self.gate);
    hold_until_count(&self.spawned, 2);
    hold_for(WEIR_MS(1200));
    CHECK_EQ(count_of(&self.spawned), 2);
    release_workers(&busy);
    stop_producer(&self);
}

/* One test for all the worker counts, since it takes the valve 15 s. */
TEST(valve, gives_one_overdraft_a_second_up_to_16_and_the_dump_then_says_so)
{
    enum { OVERDRAFT = 2, MOST = 16 * OVERDRAFT };
    static const int counts[] = {1, 2, 8};
    producer all[LENGTH_OF(counts)] = {0};
    weir_time start = weir_now();
    for (int i = 0; i < LENGTH_OF(all); i++)
        start_producer(&all[i], counts[i], 1, OVERDRAFT);
    for (int wanted = 2 * OVERDRAFT; wanted <= MOST; wanted += OVERDRAFT) {
        for (producer *self = all; self < all + LENGTH_OF(all); self++) {
            while (count_of(&self->spawned) < wanted)
                usleep(10000);
            int spawned = count_of(&self->spawned);
            CHECK_LE(spawned, OVERDRAFT * (1 + (weir_now() - start) / WEIR_SECONDS(1)));
        }
    }
    hold_for(WEIR_MS(1200));
    for (producer *self = all; self < all + LENGTH_OF(all); self++) {
        CHECK_EQ(count_of(&self->spawned), MOST);
        char *text = dump_of(self->pool);
        check_matches(text, 1, "has all 16 of its overdrafts: raise the pool's `overdraft`");
        free(text);
        stop_producer(self);
    }
}
