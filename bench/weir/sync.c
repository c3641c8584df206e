/* sync.c: weir on select, its mutex and weir_poll, all called from tasks. In variant "shared"
 * they have share_threads, and in "no-spares" the pool has only its workers' threads. */
#include "sync.h"

#include "pool.h"

struct fan {
    weir_case cases[SELECT_CHANNELS];
    int64_t count, item, sum;
};

struct sender {
    weir_channel *channel;
    int64_t count;
};

static void run_as_task(weir_fn *fn, void *arg)
{
    VERIFY(weir_join(spawn_as_variant(fn, arg)) == 0);
}

static int64_t run_fan(weir_fn *fn, int64_t count)
{
    struct fan fan = {.count = count};
    for (weir_case *choice = fan.cases; choice < fan.cases + SELECT_CHANNELS; choice++) {
        *choice = (weir_case){.kind = WEIR_RECEIVE, .item = &fan.item};
        VERIFY(weir_channel_create(&choice->channel, sizeof fan.item, SELECT_CAPACITY) == 0);
    }
    run_as_task(fn, &fan);
    for (int i = 0; i < SELECT_CHANNELS; i++)
        weir_channel_destroy(fan.cases[i].channel);
    return fan.sum;
}

static void select_one(struct fan *fan)
{
    VERIFY(weir_select(fan->cases, SELECT_CHANNELS, WEIR_FOREVER) >= 0);
    fan->sum += fan->item;
}

static int send_numbers(void *arg)
{
    const struct sender sender = *(const struct sender *)arg;
    for (int64_t number = 0; number < sender.count; number++)
        VERIFY(weir_channel_send(sender.channel, &number, WEIR_FOREVER) == 0);
    return 0;
}

static int gather(void *arg)
{
    struct fan *fan = arg;
    struct sender senders[SELECT_CHANNELS];
    weir_group *group = create_group_as_variant(NULL);
    for (int i = 0; i < SELECT_CHANNELS; i++) {
        senders[i] = (struct sender){fan->cases[i].channel, fan->count};
        VERIFY(weir_group_spawn(group, send_numbers, &senders[i]) == 0);
    }
    for (int64_t left = SELECT_CHANNELS * fan->count; left > 0; left--)
        select_one(fan);
    return weir_group_destroy(group);
}

static int64_t fan_in(int64_t each)
{
    return run_fan(gather, each);
}

static int alternate(void *arg)
{
    struct fan *fan = arg;
    for (int64_t number = 0; number < fan->count; number++) {
        weir_channel *channel = fan->cases[number % SELECT_CHANNELS].channel;
        VERIFY(weir_channel_send(channel, &number, WEIR_FOREVER) == 0);
        select_one(fan);
    }
    return 0;
}

static int64_t send_and_select(int64_t count)
{
    return run_fan(alternate, count);
}

static _Alignas(128) weir_mutex mutex;

struct contest {
    int64_t rounds;
    int steps_unlocked;
};

static int lock_repeatedly(void *arg)
{
    const struct contest contest = *(const struct contest *)arg;
    for (int64_t round = 0; round < contest.rounds; round++) {
        weir_mutex_lock(&mutex);
        work_locked();
        weir_mutex_unlock(&mutex);
        compute_steps(contest.steps_unlocked);
    }
    return 0;
}

static weir_semaphore *semaphore;

static int acquire_repeatedly(void *arg)
{
    const struct contest contest = *(const struct contest *)arg;
    for (int64_t round = 0; round < contest.rounds; round++) {
        VERIFY(weir_semaphore_acquire(semaphore, WEIR_FOREVER) == 0);
        work_locked();
        weir_semaphore_release(semaphore);
        compute_steps(contest.steps_unlocked);
    }
    return 0;
}

static void run_contest(weir_fn *contender, int contenders, struct contest contest)
{
    weir_group *group = create_group_as_variant(NULL);
    for (int i = 0; i < contenders; i++)
        VERIFY(weir_group_spawn(group, contender, &contest) == 0);
    VERIFY(weir_group_destroy(group) == 0);
}

static void contend(int contenders, int64_t rounds, int steps_unlocked)
{
    run_contest(lock_repeatedly, contenders, (struct contest){rounds, steps_unlocked});
}

static void contend_for_permit(int contenders, int64_t rounds, int steps_unlocked)
{
    VERIFY(weir_semaphore_create(&semaphore, 1) == 0);
    run_contest(acquire_repeatedly, contenders, (struct contest){rounds, steps_unlocked});
    weir_semaphore_destroy(semaphore);
}

static int poll_repeatedly(void *fds)
{
    do
        VERIFY(weir_poll(fds, POLL_DESCRIPTORS, WEIR_FOREVER) == 0);
    while (answer_descriptors(fds, POLL_DESCRIPTORS));
    return 0;
}

static void serve(struct pollfd *fds, size_t count)
{
    VERIFY(count == POLL_DESCRIPTORS);
    run_as_task(poll_repeatedly, fds);
}

static int offer_workloads(void *unused)
{
    (void)unused;
    offer_select(fan_in);
    offer_select_ready(send_and_select);
    offer_mutex(contend);
    offer_semaphore(contend_for_permit);
    offer_poll(serve);
    return 0;
}

int main(int argc, char **argv)
{
    weir_pool_options options = {.workers = harness_begin(argc, argv, "shared no-spares")};
    options.spare_threads = harness_variant_is("no-spares") ? WEIR_NONE : 0;
    weir_pool *pool;
    VERIFY(weir_pool_create(&pool, &options) == 0);
    VERIFY(weir_run(pool, offer_workloads, NULL) == 0);
    return end_with_pool(pool);
}
