/* waits.c: every call that takes a timeout, from every context, ended in every way. */
#include "contexts.h"

/* One of everything that can be waited for, each in a state that makes a caller wait. */
static struct {
    weir_pool *pool;
    weir_semaphore *semaphore, *task_gate, *member_gate;
    weir_channel *empty, *full;
    weir_task *task;
    weir_group *group;
    int ends[2];
} shut;

static void shut_everything(void)
{
    shut.pool = make_pool(1);
    shut.semaphore = make_semaphore(0);
    shut.task_gate = make_semaphore(0);
    shut.member_gate = make_semaphore(0);
    shut.empty = make_channel(1, 1);
    shut.full = make_channel(1, 1);
    CHECK_EQ(weir_channel_send(shut.full, "x", 0), 0);
    shut.task = spawn(shut.pool, acquire_permit, shut.task_gate);
    shut.group = make_group((weir_group_options){.pool = shut.pool, .limit = 1, .backlog = 1});
    spawn_members(shut.group, 2, acquire_permit, shut.member_gate);
    CHECK_EQ(pipe(shut.ends), 0);
}

static void clear_everything(void)
{
    weir_semaphore_release(shut.task_gate);
    CHECK_EQ(weir_join(shut.task), 0);
    weir_group_cancel(shut.group);
    CHECK_EQ(weir_group_destroy(shut.group), -ECANCELED);
    destroy_pool(shut.pool);
    weir_semaphore_destroy(shut.semaphore);
    weir_semaphore_destroy(shut.task_gate);
    weir_semaphore_destroy(shut.member_gate);
    weir_channel_destroy(shut.empty);
    weir_channel_destroy(shut.full);
    CHECK_EQ(close(shut.ends[0]) | close(shut.ends[1]), 0);
}

static int wait_for_permit(weir_time timeout)
{
    return weir_semaphore_acquire(shut.semaphore, timeout);
}

static int give_permit(void)
{
    weir_semaphore_release(shut.semaphore);
    return 0;
}

static int wait_for_item(weir_time timeout)
{
    return weir_channel_receive(shut.empty, &(char){0}, timeout);
}

static int give_item(void)
{
    return weir_channel_send(shut.empty, "x", 0);
}

static int wait_for_slot(weir_time timeout)
{
    return weir_channel_send(shut.full, "x", timeout);
}

static int give_slot(void)
{
    return weir_channel_receive(shut.full, &(char){0}, 0);
}

static int wait_for_byte(weir_time timeout)
{
    return weir_wait_fd(shut.ends[0], POLLIN, timeout);
}

static int poll_for_byte(weir_time timeout)
{
    return weir_poll(&(struct pollfd){.fd = shut.ends[0], .events = POLLIN}, 1, timeout);
}

static int give_byte(void)
{
    return write(shut.ends[1], "x", 1) == 1 ? 0 : FAILURE;
}

static int wait_for_task(weir_time timeout)
{
    return weir_task_wait(shut.task, timeout);
}

static int end_task(void)
{
    weir_semaphore_release(shut.task_gate);
    return 0;
}

static int wait_for_room(weir_time timeout)
{
    weir_task_spec spec = {.fn = acquire_permit,
                           .arg = shut.member_gate,
                           .group = shut.group,
                           .no_wait = timeout <= 0,
                           .admit_timeout = timeout > 0 ? timeout : 0};
    int status = weir_submit(&spec, NULL);
    return status == -EAGAIN && spec.no_wait ? -ETIMEDOUT : status;
}

static int end_member(void)
{
    weir_semaphore_release(shut.member_gate);
    return 0;
}

typedef struct {
    int (*wait)(weir_time timeout);
    int (*satisfy)(void);
} wait_kind;

static const wait_kind kinds[] = {
    {wait_for_permit, give_permit}, {wait_for_item, give_item}, {wait_for_slot, give_slot},
    {wait_for_byte, give_byte},     {poll_for_byte, give_byte}, {wait_for_task, end_task},
    {wait_for_room, end_member},
};

static const wait_kind *current;

static int let_each_time_out(void *unused)
{
    FOR_EACH (wait_kind, kind, kinds) {
        CHECK_EQ(kind->wait(0), -ETIMEDOUT);
        CHECK_EQ(kind->wait(INT64_MIN), -ETIMEDOUT);
        CHECK_EQ(kind->wait(1), -ETIMEDOUT);
        weir_time start = weir_now();
        CHECK_EQ(kind->wait(WEIR_US(300)), -ETIMEDOUT);
        CHECK_LE(start + WEIR_US(300), weir_now());
    }
    return succeed(unused);
}

POOL_TEST(waits, each_times_out_and_never_early)
{
    shut_everything();
    run_everywhere(workers, let_each_time_out, NULL);
    clear_everything();
}

static int satisfy_soon(void *unused)
{
    return sleep_briefly(unused) | current->satisfy();
}

/* On one worker, the task that ends the wait can run only if the waiter suspends. */
static int wait_for_a_task_to_help(void *timeout)
{
    weir_task *helper = spawn(NULL, satisfy_soon, NULL);
    return current->wait(*(const weir_time *)timeout) | weir_join(helper);
}

POOL_TEST(waits, each_leaves_its_worker_to_the_task_that_ends_it)
{
    weir_time timeouts[] = {WEIR_FOREVER, WEIR_FOREVER - 1, AN_HOUR};
    weir_pool *pool = make_pool(workers);
    int turn = 0;
    FOR_EACH (wait_kind, kind, kinds) {
        current = kind;
        FOR_EACH (context, where, contexts) {
            shut_everything();
            weir_time *timeout = &timeouts[turn++ % LENGTH_OF(timeouts)];
            CHECK_EQ(run_in(where, pool, wait_for_a_task_to_help, timeout), 0);
            clear_everything();
        }
    }
    destroy_pool(pool);
}

static int wait_until_cancelled(void *ready)
{
    open_latch(ready);
    CHECK_EQ(current->wait(WEIR_FOREVER), -ECANCELED);
    CHECK_EQ(current->wait(AN_HOUR), -ECANCELED);
    return -ECANCELED;
}

POOL_TEST(waits, each_ends_under_every_kind_of_cancellation)
{
    shut_everything();
    FOR_EACH (wait_kind, kind, kinds) {
        current = kind;
        cancel_everywhere(workers, wait_until_cancelled);
    }
    clear_everything();
}

static int wait_once_cancelled(void *ready)
{
    await_cancellation(ready);
    return current->wait(AN_HOUR);
}

TEST(waits, a_cancelled_caller_takes_nothing_even_when_it_need_not_wait)
{
    weir_pool *pool = make_pool(1);
    FOR_EACH (wait_kind, kind, kinds) {
        /* These two are not among the calls that the header lists under Waiting. */
        if (kind->wait == wait_for_task || kind->wait == wait_for_room)
            continue;
        current = kind;
        shut_everything();
        CHECK_EQ(kind->satisfy(), 0);
        latch ready = 0;
        cancel_its_task(&(doomed_call){contexts, pool, wait_once_cancelled, &ready, &ready});
        CHECK_EQ(kind->wait(0), 0);
        clear_everything();
    }
    destroy_pool(pool);
}
