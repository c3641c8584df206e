/* sync_scenarios.c: select, locks, values, pipeline stages and teams, as scenarios.h describes.
 * Each uses more cases, keys or stages than weir keeps on its stack. */
#include "fixtures.h"
#include "scenarios.h"

enum { MANY = 7, ITEMS = 4 };

static int send_items(void *channel)
{
    for (int item = 0; item < ITEMS; item++)
        CHECK_EQ(sleep_briefly(NULL) | weir_channel_send(channel, &item, WEIR_FOREVER), 0);
    weir_channel_close(channel);
    return 0;
}

static void close_channel(void *channel)
{
    weir_channel_close(channel);
}

/* Returns how many items came. A select that is refused has taken none of them. */
static int select_items(weir_channel *channel, int quiet_fd)
{
    int item = 0, received = 0;
    weir_case cases[MANY] = {{.kind = WEIR_RECEIVE, .channel = channel, .item = &item}};
    for (int i = 1; i < MANY; i++)
        cases[i] = (weir_case){.kind = WEIR_READY, .fd = quiet_fd, .events = POLLIN};
    for (;; received++) {
        int status = granted(weir_select(cases, MANY, WEIR_FOREVER))
                         ? cases[0].status
                         : weir_channel_receive(channel, &item, WEIR_FOREVER);
        if (status == -EPIPE)
            return received;
        CHECK_EQ(status, 0);
        CHECK_EQ(item, received);
    }
}

int use_a_select(void *unused)
{
    int ends[2];
    weir_channel *channel = NULL;
    weir_task *sender = NULL;
    if (pipe(ends) != 0)
        return granted(-errno);
    if (granted(weir_channel_create(&channel, sizeof(int), 0))) {
        weir_task_spec spec = {.fn = send_items, .discard = close_channel, .arg = channel};
        if (granted(weir_submit(&spec, &sender))) {
            int received = select_items(channel, ends[0]);
            CHECK_EQ(received, granted(weir_join(sender)) ? ITEMS : 0);
        }
    }
    weir_channel_destroy(channel);
    return close(ends[0]) | close(ends[1]) | succeed(unused);
}

typedef struct {
    weir_mutex mutex;
    weir_condition condition;
    int arrived;
} meeting;

static int meet_the_other(void *arg)
{
    meeting *both = arg;
    weir_mutex_lock(&both->mutex);
    int before = both->arrived;
    CHECK_EQ(sleep_briefly(NULL), 0);
    both->arrived = before + 1;
    weir_condition_signal(&both->condition);
    int status = before == 0 ? weir_condition_wait(&both->condition, &both->mutex, WEIR_MS(1)) : 0;
    CHECK(status == 0 || status == -ETIMEDOUT);
    weir_mutex_unlock(&both->mutex);
    return 0;
}

/* No shortage can make these fail. */
int use_locks(void *unused)
{
    meeting both = {0};
    CHECK_EQ(weir_both(meet_the_other, &both, meet_the_other, &both), 0);
    CHECK_EQ(both.arrived, 2);
    return succeed(unused);
}

static char keys[MANY];

static int expect_every_value(void *unused)
{
    for (int i = 0; i < MANY; i++)
        CHECK_EQ(weir_value(&keys[i]), &keys[i]);
    return succeed(unused);
}

static int add_values_from(void *key)
{
    weir_task *task = NULL;
    if ((char *)key < keys + MANY)
        (void)granted(weir_with(key, key, add_values_from, (char *)key + 1));
    else if (granted(weir_spawn(NULL, expect_every_value, NULL, &task)))
        (void)granted(weir_join(task));
    return 0;
}

int use_values(void *unused)
{
    CHECK_EQ(add_values_from(keys), 0);
    CHECK_EQ(weir_value(keys), NULL);
    return succeed(unused);
}

typedef struct {
    int read, written;
} progress;

static int read_number(void *item, void *arg)
{
    progress *items = arg;
    *(int *)item = items->read;
    return items->read++ < ITEMS ? 0 : WEIR_STOP;
}

static int add_ten(void *item, void *unused)
{
    *(int *)item += 10;
    return *(int *)item < 20 ? sleep_briefly(unused) : 0;
}

static int write_number(void *item, void *arg)
{
    progress *items = arg;
    CHECK_EQ(*(const int *)item, 10 * MANY + items->written++);
    return 0;
}

int use_stages(void *unused)
{
    progress items = {0};
    weir_stage stages[MANY];
    for (int i = 0; i < MANY; i++)
        stages[i] = (weir_stage){add_ten, i % 2};
    weir_pipeline_spec spec = {.item_size = sizeof(int),
                               .read = read_number,
                               .write = write_number,
                               .stages = stages,
                               .stage_count = MANY};
    if (granted(weir_pipeline(&spec, &items)))
        CHECK_EQ(items.written, ITEMS);
    return succeed(unused);
}

static int meet_twice(int rank, int size, void *arrivals)
{
    (void)rank;
    for (int round = 1; round <= 2; round++) {
        count_up(arrivals);
        CHECK_EQ(weir_team_barrier(), 0);
        CHECK(count_of(arrivals) >= round * size);
    }
    return 0;
}

/* A team that is short of threads is smaller. One that is refused has run no member. */
int use_a_team(void *unused)
{
    counter arrivals = 0;
    bool has_run = granted(weir_team(NULL, 0, meet_twice, &arrivals));
    CHECK_EQ(count_of(&arrivals) > 0, has_run);
    return succeed(unused);
}
