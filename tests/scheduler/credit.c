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
