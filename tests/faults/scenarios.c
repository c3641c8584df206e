/* scenarios.c: every part of the interface that asks the system for something. */
#include "scenarios.h"

#include "fixtures.h"

#include <stdlib.h>
#include <string.h>

static counter denials;

bool granted(int status)
{
    if (status != 0 && status != -EAGAIN && status != -EMFILE)
        CHECK_EQ(status, -ENOMEM);
    if (status != 0)
        count_up(&denials);
    return status == 0;
}

int count_denials(void)
{
    return count_of(&denials);
}

/* Whether the task was admitted and had a stack to run on. */
static bool run_if_granted(weir_pool *pool, weir_fn *fn, void *arg)
{
    weir_task *task = NULL;
    if (granted(weir_spawn(pool, fn, arg, &task)))
        return granted(weir_join(task));
    CHECK(task == NULL);
    return false;
}

void play_scenario(weir_pool *pool, weir_fn *scenario)
{
    if (granted(weir_run(pool, scenario, NULL)))
        (void)run_if_granted(pool, scenario, NULL);
}

void play_in_new_pool(int workers, weir_fn *scenario)
{
    weir_pool *pool = NULL;
    weir_pool_options options = {.workers = workers, .capacity = 4, .name = "short"};
    if (granted(weir_pool_create(&pool, &options))) {
        play_scenario(pool, scenario);
        destroy_pool(pool);
    } else {
        CHECK(pool == NULL);
    }
}

/* ---- Tasks and groups: each one admitted is run or discarded, once ---- */

typedef struct {
    counter admitted, ran, discarded;
} ledger;

static int run_entry(void *copy)
{
    count_up(&(*(ledger **)copy)->ran);
    return weir_shield(sleep_briefly, NULL);
}

static void discard_entry(void *copy)
{
    count_up(&(*(ledger **)copy)->discarded);
}

static bool submit_entry(ledger *book, weir_group *group, weir_task **task)
{
    weir_task_spec spec = {.fn = run_entry,
                           .discard = discard_entry,
                           .arg = (void *)&book,
                           .arg_size = sizeof(ledger *),
                           .group = group};
    return granted(weir_submit(&spec, task)) && count_up(&book->admitted);
}

static int close_ledger(const ledger *book, bool all_ran)
{
    CHECK_EQ(count_of(&book->ran) + count_of(&book->discarded), count_of(&book->admitted));
    CHECK_EQ(count_of(&book->discarded) == 0, all_ran);
    return 0;
}

int use_tasks(void *unused)
{
    (void)unused;
    ledger book = {0};
    weir_task *tasks[3];
    bool all_ran = true;
    for (int i = 0; i < LENGTH_OF(tasks); i++)
        (void)submit_entry(&book, NULL, &tasks[i]);
    for (int i = 0; i < LENGTH_OF(tasks); i++)
        all_ran &= !tasks[i] || granted(weir_join(tasks[i]));
    return close_ledger(&book, all_ran);
}

int use_a_limited_group(void *unused)
{
    (void)unused;
    ledger book = {0};
    weir_group *group = NULL;
    weir_group_options options = {.limit = 2, .backlog = 1, .rate = 20000, .keep_going = true};
    if (!granted(weir_group_create(&group, &options)))
        return 0;
    for (int i = 0; i < 5; i++)
        (void)submit_entry(&book, group, NULL);
    return close_ledger(&book, granted(weir_group_destroy(group)));
}

typedef struct {
    ledger book;
    int turns; /* plain, since only the uses order it */
} rota;

static int take_a_turn(void *copy)
{
    rota *self = *(rota **)copy;
    CHECK_EQ(++self->turns, count_up(&self->book.ran));
    return 0;
}

/* The lists grow, so that the nodes and the table each need memory of several sizes. */
int use_dependencies(void *unused)
{
    (void)unused;
    static weir_use addresses[150];
    weir_use uses[LENGTH_OF(addresses)];
    for (int i = 0; i < LENGTH_OF(uses); i++)
        uses[i] = (weir_use){&addresses[i], i == 0};
    rota self = {0}, *copied = &self;
    weir_group *group = NULL;
    if (!granted(weir_group_create(&group, &(weir_group_options){.limit = 2, .keep_going = true})))
        return 0;
    weir_task *first = NULL;
    (void)granted(weir_spawn(NULL, sleep_briefly, NULL, &first));
    weir_task_spec spec = {.fn = take_a_turn,
                           .discard = discard_entry,
                           .arg = (void *)&copied,
                           .arg_size = sizeof(rota *),
                           .group = group,
                           .after = &first,
                           .uses = uses};
    for (spec.use_count = 1; spec.use_count <= LENGTH_OF(uses); spec.use_count *= 5) {
        spec.after_count = first && spec.use_count == 5;
        if (granted(weir_submit(&spec, NULL)))
            count_up(&self.book.admitted);
    }
    bool first_ran = !first || granted(weir_join(first));
    int status = weir_group_destroy(group);
    CHECK(first_ran ? status != -ECANCELED : count_denials() > 0);
    return close_ledger(&self.book, status != -ECANCELED && granted(status));
}

static int add_a_member(void *group)
{
    (void)granted(weir_group_spawn(group, succeed, NULL));
    return 0;
}

static int produce_through_a_child(void *group)
{
    (void)run_if_granted(NULL, add_a_member, group);
    return add_a_member(group);
}

int use_inside_spawns(void *unused)
{
    (void)unused;
    weir_group *group = NULL;
    weir_group_options options = {.limit = 1, .backlog = WEIR_NONE, .keep_going = true};
    if (!granted(weir_group_create(&group, &options)))
        return 0;
    (void)granted(weir_group_spawn(group, produce_through_a_child, group));
    (void)granted(weir_group_destroy(group));
    return 0;
}

static int spawn_a_chain(void *arg)
{
    int *left = arg, before = *left;
    if (before == 0)
        return 0;
    --*left;
    /* A task that never started has left the count alone. */
    if (!run_if_granted(NULL, spawn_a_chain, left))
        CHECK_EQ(*left, before - 1);
    return 0;
}

/* Deeper than the pool's capacity. */
int use_nested_spawns(void *unused)
{
    (void)unused;
    int left = 7;
    CHECK_EQ(spawn_a_chain(&left), 0);
    CHECK(left == 0 || count_denials() > 0);
    return 0;
}

/* ---- Waiting ---- */

enum { ITEMS = 5 };

static int send_items(void *channel)
{
    for (int item = 0; item < ITEMS; item++)
        CHECK_EQ(weir_channel_send(channel, &item, WEIR_FOREVER), 0);
    weir_channel_close(channel);
    return 0;
}

static void close_channel(void *channel)
{
    weir_channel_close(channel);
}

int use_a_channel(void *unused)
{
    (void)unused;
    weir_channel *channel = NULL;
    weir_task *sender = NULL;
    if (!granted(weir_channel_create(&channel, sizeof(int), 1)))
        return 0;
    weir_task_spec spec = {.fn = send_items, .discard = close_channel, .arg = channel};
    if (granted(weir_submit(&spec, &sender))) {
        int received = 0;
        for (int item = 0; weir_channel_receive(channel, &item, WEIR_FOREVER) == 0; received++)
            CHECK_EQ(item, received);
        CHECK_EQ(received, granted(weir_join(sender)) ? ITEMS : 0);
    }
    weir_channel_destroy(channel);
    return 0;
}

static void expect_timeout(weir_fn *fn, void *arg)
{
    int status = weir_within(WEIR_MS(1), fn, arg);
    CHECK(status == -ETIMEDOUT || !granted(status));
}

static void cancel_a_waiter(weir_token *token, weir_semaphore *empty)
{
    weir_group *group = NULL;
    if (!granted(weir_group_create(&group, &(weir_group_options){.token = token})))
        return;
    bool admitted = granted(weir_group_spawn(group, acquire_permit, empty));
    expect_timeout(acquire_permit, empty);
    weir_token_cancel(token);
    int status = weir_group_destroy(group);
    CHECK(admitted ? status == -ECANCELED || !granted(status) : status == 0);
}

int use_cancellation(void *unused)
{
    (void)unused;
    weir_token *token = NULL;
    weir_semaphore *empty = NULL;
    if (granted(weir_token_create(&token)) && granted(weir_semaphore_create(&empty, 0)))
        cancel_a_waiter(token, empty);
    weir_semaphore_destroy(empty);
    weir_token_destroy(token);
    return 0;
}

/* More entries than weir_poll keeps on its stack. */
static int poll_many(void *fd)
{
    struct pollfd fds[5];
    for (int i = 0; i < LENGTH_OF(fds); i++)
        fds[i] = (struct pollfd){.fd = *(const int *)fd, .events = POLLIN};
    return weir_poll(fds, (size_t)LENGTH_OF(fds), WEIR_FOREVER);
}

static int wait_to_read(void *fd)
{
    return weir_wait_fd(*(const int *)fd, POLLIN, WEIR_FOREVER);
}

int use_descriptors(void *unused)
{
    (void)unused;
    int ends[2];
    weir_task *reader = NULL;
    if (pipe(ends) != 0)
        return granted(-errno);
    bool admitted = granted(weir_spawn(NULL, wait_to_read, &ends[0], &reader));
    expect_timeout(poll_many, &ends[0]);
    CHECK_EQ(write(ends[1], "x", 1), 1);
    if (admitted)
        (void)granted(weir_join(reader));
    return close(ends[0]) | close(ends[1]);
}

static int count_slowly(void *count)
{
    count_up(count);
    return weir_shield(sleep_briefly, NULL);
}

static int block_once(void *unused)
{
    (void)unused;
    counter calls = 0;
    bool ran = granted(weir_blocking(count_slowly, &calls));
    CHECK_EQ(count_of(&calls), ran);
    return 0;
}

int use_blocking_calls(void *unused)
{
    return weir_both(block_once, unused, block_once, unused);
}

/* ---- Forks, which cannot fail, and loops ---- */

static int fork_sleepers(void *count)
{
    return weir_both(count_slowly, count, count_slowly, count);
}

int use_forks(void *unused)
{
    counter leaves = 0;
    CHECK_EQ(weir_both(fork_sleepers, &leaves, fork_sleepers, &leaves), 0);
    CHECK_EQ(count_of(&leaves), 4);
    return fork_a_tree(unused);
}

static int visit_index(int64_t index, void *visits)
{
    ((char *)visits)[index]++;
    return index % 64 == 0 ? sleep_briefly(NULL) : 0;
}

static int follow_row_above(int64_t row, void *rows_done)
{
    hold_until_count(rows_done, (int)row);
    count_up(rows_done);
    return 0;
}

static void use_a_wavefront(void)
{
    enum { ROWS = 12 };
    counter rows_done = 0;
    weir_for_options options = {.limit = 4, .from_front = true, .max_grain = 1};
    bool ran = granted(weir_for(0, ROWS, follow_row_above, &rows_done, &options));
    CHECK_EQ(count_of(&rows_done), ran ? ROWS : 0);
}

int use_loops(void *unused)
{
    (void)unused;
    use_a_wavefront();
    char visits[256] = {0};
    bool ran = granted(
        weir_for(0, LENGTH_OF(visits), visit_index, visits, &(weir_for_options){.limit = 4}));
    for (int i = 0; i < LENGTH_OF(visits); i++)
        CHECK_EQ(visits[i], ran);
    return 0;
}

/* ---- Algorithms ---- */

/* Too large for weir to keep on a stack. */
typedef struct {
    int64_t sum, padding[127];
} wide_sum;

static int add_range(int64_t begin, int64_t end, void *accumulator, void *unused)
{
    (void)unused;
    ((wide_sum *)accumulator)->sum += (begin + end - 1) * (end - begin) / 2;
    return 0;
}

static void add_sums(void *left, const void *right, void *unused)
{
    (void)unused;
    ((wide_sum *)left)->sum += ((const wide_sum *)right)->sum;
}

static int check_prefix(int64_t begin, int64_t end, const void *before, void *unused)
{
    (void)end;
    (void)unused;
    CHECK_EQ(((const wide_sum *)before)->sum, begin * (begin - 1) / 2);
    return 0;
}

int use_reductions(void *unused)
{
    static const wide_sum zero;
    weir_reducer reducer = {.size = sizeof zero,
                            .identity = &zero,
                            .fold = add_range,
                            .combine = add_sums,
                            .grain = 25};
    wide_sum total = zero, scanned = zero;
    if (granted(weir_reduce(0, 100, &reducer, unused, &total)))
        CHECK_EQ(total.sum, 4950);
    if (granted(weir_scan(0, 100, &reducer, check_prefix, unused, &scanned)))
        CHECK_EQ(scanned.sum, 4950);
    return 0;
}

static int compare_keys(const void *left, const void *right, void *unused)
{
    (void)unused;
    return *(const int *)left - *(const int *)right;
}

/* The keys from 0 up fall into a few classes, in their order. */
static int compare_classes(const void *left, const void *right, void *unused)
{
    (void)unused;
    return *(const int *)left / 512 - *(const int *)right / 512;
}

/* Sorts a permutation of records that are `width` ints each, by key if there is no comparator. */
static void sort_records(int count, int width, int (*compare)(const void *, const void *, void *))
{
    enum { MOST_INTS = 17000 };
    int ints[MOST_INTS] = {0};
    bool seen[MOST_INTS] = {0};
    for (int i = 0; i < count; i++)
        ints[(size_t)i * width] = i * 7919 % count;
    size_t size = width * sizeof *ints;
    bool sorted = granted(compare ? weir_sort(ints, count, size, compare, NULL)
                                  : weir_sort_by_key(ints, count, size, 0, WEIR_KEY_I32));
    for (int i = 0; i < count; i++) {
        int key = ints[(size_t)i * width];
        CHECK(!seen[key] && (!sorted || (compare ? compare : compare_keys)(&key, &i, NULL) == 0));
        seen[key] = true;
    }
}

int use_sorts(void *unused)
{
    sort_records(8192, 1, compare_keys);
    sort_records(8192, 1, compare_classes);
    sort_records(128, 128, compare_keys);
    sort_records(17000, 1, NULL);
    sort_records(128, 128, NULL);
    return succeed(unused);
}

typedef struct {
    int read, written;
} stream;

static int read_item(void *item, void *arg)
{
    stream *items = arg;
    *(int *)item = items->read;
    return items->read++ < ITEMS ? 0 : WEIR_STOP;
}

static int double_item(void *item, void *unused)
{
    *(int *)item *= 2;
    return sleep_briefly(unused);
}

static int write_item(void *item, void *arg)
{
    stream *items = arg;
    CHECK_EQ(*(const int *)item, 2 * items->written++);
    return 0;
}

int use_a_pipeline(void *unused)
{
    stream items = {0};
    weir_pipeline_spec spec = {.item_size = sizeof(int),
                               .read = read_item,
                               .transform = double_item,
                               .write = write_item,
                               .limit = 3};
    if (granted(weir_pipeline(&spec, &items)))
        CHECK_EQ(items.written, ITEMS);
    return succeed(unused);
}

/* ---- Looking inside ---- */

int use_a_dump(void *unused)
{
    char text[8192] = "";
    counter started = 0;
    weir_task *task = NULL;
    weir_task_spec spec = {.fn = sleep_until_cancelled, .arg = &started, .name = "dreamer"};
    FILE *out = fmemopen(text, sizeof text - 1, "w");
    if (!out)
        return granted(-errno);
    if (granted(weir_submit(&spec, &task))) {
        bool is_complete = granted(weir_pool_dump(NULL, out));
        CHECK_EQ(strstr(text, "not enough memory") == NULL, is_complete);
        weir_task_cancel(task);
        int status = weir_join(task);
        CHECK(status == -ECANCELED || !granted(status));
    }
    (void)fclose(out);
    return succeed(unused);
}

int use_each_in_turn(void *unused)
{
    static weir_fn *const scenarios[] = {
        use_tasks,     use_dependencies, use_inside_spawns, use_a_limited_group, use_nested_spawns,
        use_a_channel, use_cancellation, use_descriptors,   use_blocking_calls,  use_forks,
        use_loops,     use_reductions,   use_sorts,         use_a_pipeline,      use_a_dump,
        use_a_select,  use_locks,        use_values,        use_stages,          use_a_team,
        use_a_graph,   use_scratch};
    for (int i = 0; i < LENGTH_OF(scenarios); i++)
        CHECK_EQ(scenarios[i](unused), 0);
    return 0;
}
