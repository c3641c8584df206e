/* mail.c: a job that was sent to a shared thread does not stay behind long code there. Two tests
 * play a sender that loses its CPU between choosing the thread and delivering the job. */
#include "fixtures.h"
#include "pool/pool.h"

typedef struct {
    struct work work;
    struct pool_thread *target;
    latch has_target, has_run;
} letter;

static void open_letter(struct work *work, struct pool_thread *thread, int refusal)
{
    (void)thread, (void)refusal;
    open_latch(&CONTAINER_OF(work, letter, work)->has_run);
}

static int block_until_letter_has_run(void *arg)
{
    letter *late = arg;
    late->target = current_pool_thread();
    open_latch(&late->has_target);
    hold_until_open(&late->has_run);
    return 0;
}

/* Returns once the task's thread is reserved, and has lost its worker. */
static weir_task *reserve_blocked_thread(weir_pool *pool, letter *late)
{
    late->work.run = open_letter;
    late->work.fn = succeed;
    weir_task *blocked = submit((weir_task_spec){
        .fn = block_until_letter_has_run, .arg = late, .pool = pool, .share_threads = true});
    hold_until_open(&late->has_target);
    mail_reserve(late->target);
    while (pool_thread_has_worker(late->target))
        hold_briefly();
    /* A real sender carries a worker, which keeps the monitor awake. */
    CHECK_EQ(run_as_task(pool, succeed, NULL), 0);
    hold_for(WEIR_MS(5));
    return blocked;
}

POOL_TEST(mail, what_comes_after_a_thread_has_lost_its_worker_is_recalled)
{
    weir_pool *pool = make_pool(workers);
    letter late = {0};
    weir_task *blocked = reserve_blocked_thread(pool, &late);
    mail_deliver(late.target, &late.work);
    CHECK_EQ(weir_join(blocked), 0);
    destroy_pool(pool);
}

POOL_TEST(mail, what_is_recalled_keeps_its_priority)
{
    weir_pool *pool = make_pool(workers);
    letter late = {.work.priority = WEIR_HIGH};
    weir_task *blocked = reserve_blocked_thread(pool, &late);
    occupation busy;
    occupy_workers(&busy, pool, workers);
    mail_deliver(late.target, &late.work);
    CHECK_EQ(weir_join(blocked), 0);
    release_workers(&busy);
    destroy_pool(pool);
}

typedef struct {
    weir_channel *gate;
    latch is_computing, may_end;
} neighbours;

static int wait_at_gate(void *arg)
{
    return weir_channel_receive(((neighbours *)arg)->gate, &(char){0}, WEIR_FOREVER) != -EPIPE;
}

/* Its first turn is short, so its thread seems a good place for more partners. */
static int yield_and_block(void *arg)
{
    neighbours *near = arg;
    CHECK_EQ(weir_yield(), 0);
    open_latch(&near->is_computing);
    hold_until_open(&near->may_end);
    return 0;
}

static int let_neighbour_end(void *arg)
{
    open_latch(&((neighbours *)arg)->may_end);
    return 0;
}

TEST(mail, a_task_is_not_gathered_for_good_behind_a_long_turn)
{
    weir_pool *pool = make_pool(4);
    for (int round = 0; round < 20; round++) {
        neighbours near = {.gate = make_channel(1, 0)};
        weir_group *group = make_group((weir_group_options){.pool = pool, .share_threads = true});
        spawn_members(group, 1, wait_at_gate, &near);
        hold_until_suspended(pool, 1);
        spawn_members(group, 1, yield_and_block, &near);
        hold_until_open(&near.is_computing);
        spawn_members(group, 1, let_neighbour_end, &near);
        hold_until_open(&near.may_end);
        weir_channel_close(near.gate);
        CHECK_EQ(weir_group_destroy(group), 0);
        weir_channel_destroy(near.gate);
    }
    destroy_pool(pool);
}
