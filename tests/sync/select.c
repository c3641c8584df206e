/* select.c: weir_select, over channels, descriptors and tasks. */
#include "child.h"
#include "contexts.h"
#include "process.h"

static weir_case receiving(weir_channel *channel, int *item)
{
    return (weir_case){.kind = WEIR_RECEIVE, .channel = channel, .item = item};
}

static weir_case sending(weir_channel *channel, int *item)
{
    return (weir_case){.kind = WEIR_SEND, .channel = channel, .item = item};
}

static weir_case readable(int fd)
{
    return (weir_case){.kind = WEIR_READY, .fd = fd, .events = POLLIN};
}

static weir_case ended(weir_task *task)
{
    return (weir_case){.kind = WEIR_ENDED, .task = task};
}

/* ---- One case of each kind, none of them ready ---- */

enum { SKIPPED, RECEIVED, SENT, READABLE, ENDED, KINDS };

static struct {
    weir_pool *pool;
    weir_semaphore *task_gate;
    int ends[2], incoming, outgoing;
    weir_case cases[KINDS];
} menu;

static void set_the_menu(size_t capacity)
{
    menu.pool = make_pool(1);
    menu.task_gate = make_semaphore(0);
    menu.incoming = 0;
    menu.outgoing = 5;
    CHECK_EQ(pipe(menu.ends), 0);
    menu.cases[RECEIVED] = receiving(make_channel(sizeof(int), capacity), &menu.incoming);
    menu.cases[SENT] = sending(make_channel(sizeof(int), capacity), &menu.outgoing);
    menu.cases[READABLE] = readable(menu.ends[0]);
    menu.cases[ENDED] = ended(spawn(menu.pool, acquire_permit, menu.task_gate));
    for (size_t i = 0; i < capacity; i++)
        CHECK_EQ(weir_channel_send(menu.cases[SENT].channel, &menu.outgoing, 0), 0);
}

/* Destroying a channel aborts if the select has left anything in its lists. */
static void clear_the_menu(void)
{
    weir_semaphore_release(menu.task_gate);
    CHECK_EQ(weir_join(menu.cases[ENDED].task), 0);
    destroy_pool(menu.pool);
    weir_semaphore_destroy(menu.task_gate);
    weir_channel_destroy(menu.cases[RECEIVED].channel);
    weir_channel_destroy(menu.cases[SENT].channel);
    CHECK_EQ(close(menu.ends[0]) | close(menu.ends[1]), 0);
}

static int make_ready_soon(void *kind)
{
    int item = 9;
    CHECK_EQ(sleep_briefly(NULL), 0);
    switch (*(const int *)kind) {
    case RECEIVED:
        return weir_channel_send(menu.cases[RECEIVED].channel, &item, WEIR_FOREVER);
    case SENT:
        CHECK_EQ(weir_channel_receive(menu.cases[SENT].channel, &item, WEIR_FOREVER), 0);
        return item == menu.outgoing ? 0 : FAILURE;
    case READABLE:
        return write(menu.ends[1], "x", 1) == 1 ? 0 : FAILURE;
    default:
        return release_permit(menu.task_gate);
    }
}

static int select_each_kind(void *unused)
{
    for (int kind = RECEIVED; kind < KINDS; kind++) {
        /* The shorter select has no descriptor, unless it waits for it. */
        for (int count = kind + 1; count <= KINDS; count += 2) {
            set_the_menu((size_t)count % 2);
            menu.cases[kind].status = FAILURE;
            weir_task *helper = spawn(NULL, make_ready_soon, &kind);
            errno = EDOM;
            CHECK_EQ(weir_select(menu.cases, count, WEIR_FOREVER), kind);
            CHECK_EQ(errno, EDOM);
            CHECK_EQ(menu.cases[kind].status, 0);
            CHECK_EQ(menu.incoming, kind == RECEIVED ? 9 : 0);
            CHECK_EQ(weir_join(helper), 0);
            clear_the_menu();
        }
    }
    return succeed(unused);
}

POOL_TEST(select, each_kind_of_case_ends_the_wait_in_every_context)
{
    run_everywhere(workers, select_each_kind, NULL);
}

static int time_out(void *unused)
{
    for (int count = 0; count <= KINDS; count++) {
        CHECK_EQ(weir_select(menu.cases, count, 0), -ETIMEDOUT);
        CHECK_EQ(weir_select(menu.cases, count, INT64_MIN), -ETIMEDOUT);
        weir_time start = weir_now();
        CHECK_EQ(weir_select(menu.cases, count, WEIR_US(200)), -ETIMEDOUT);
        CHECK_LE(start + WEIR_US(200), weir_now());
    }
    return succeed(unused);
}

POOL_TEST(select, it_times_out_and_never_early)
{
    set_the_menu(0);
    run_everywhere(workers, time_out, NULL);
    clear_the_menu();
}

static int case_count;

static int select_until_cancelled(void *ready)
{
    open_latch(ready);
    CHECK_EQ(weir_select(menu.cases, case_count, WEIR_FOREVER), -ECANCELED);
    return weir_select(menu.cases, case_count, AN_HOUR);
}

static int select_once_cancelled(void *ready)
{
    await_cancellation(ready);
    return weir_select(menu.cases, KINDS, AN_HOUR);
}

POOL_TEST(select, every_cancellation_ends_it_with_nothing_taken)
{
    set_the_menu(1);
    for (case_count = READABLE; case_count <= KINDS; case_count += 2)
        cancel_everywhere(workers, select_until_cancelled);
    CHECK_EQ(make_ready_soon(&(int){RECEIVED}), 0);
    latch ready = 0;
    cancel_its_task(&(doomed_call){contexts, menu.pool, select_once_cancelled, &ready, &ready});
    CHECK_EQ(weir_select(menu.cases, KINDS, 0), RECEIVED);
    clear_the_menu();
}

TEST(select, no_ready_case_starves_and_only_the_chosen_one_is_performed)
{
    enum { ROUNDS = 1000 };
    int chosen[KINDS] = {0}, item = 0;
    set_the_menu(ROUNDS);
    for (int i = 0; i < ROUNDS; i++) {
        CHECK_EQ(weir_channel_receive(menu.cases[SENT].channel, &item, 0), 0);
        CHECK_EQ(weir_channel_send(menu.cases[RECEIVED].channel, &i, 0), 0);
    }
    CHECK_EQ(make_ready_soon(&(int){READABLE}) | make_ready_soon(&(int){ENDED}), 0);
    CHECK_EQ(weir_task_wait(menu.cases[ENDED].task, WEIR_FOREVER), 0);
    for (int i = 0; i < ROUNDS; i++) {
        int index = weir_select(menu.cases, KINDS, 0);
        CHECK_LE(RECEIVED, index);
        if (index == RECEIVED)
            CHECK_EQ(menu.incoming, chosen[RECEIVED]);
        chosen[index]++;
    }
    for (int kind = RECEIVED; kind < KINDS; kind++)
        CHECK_LE(ROUNDS / 10, chosen[kind]);
    while (weir_channel_receive(menu.cases[SENT].channel, &item, 0) == 0)
        chosen[SENT]--;
    CHECK_EQ(chosen[SENT], 0);
    clear_the_menu();
}

static int select_the_menu(void *unused)
{
    (void)unused;
    return weir_select(menu.cases, KINDS, WEIR_FOREVER);
}

TEST(select, ready_cases_are_chosen_evenly_among_many_that_are_not)
{
    enum { CASES = 100, ROUNDS = 1000 };
    weir_channel *closed = make_channel(sizeof(int), 0);
    weir_channel_close(closed);
    int item = 0, firsts = 0;
    weir_case cases[CASES] = {receiving(closed, &item), receiving(closed, &item)};
    for (int round = 0; round < ROUNDS; round++)
        firsts += weir_select(cases, CASES, 0) == 0;
    CHECK(firsts > ROUNDS / 3 && firsts < 2 * ROUNDS / 3);
    weir_channel_destroy(closed);
}

TEST(select, it_takes_more_descriptor_cases_than_the_process_may_have_descriptors)
{
    enum { LIMIT = 64, CASES = 4 * LIMIT };
    int ends[2];
    CHECK_EQ(pipe(ends), 0);
    limit_descriptors(LIMIT);
    weir_case cases[CASES];
    for (int i = 0; i < CASES; i++)
        cases[i] = readable(ends[i % 2]);
    CHECK_EQ(weir_select(cases, CASES, WEIR_MS(1)), -ETIMEDOUT);
    cases[CASES - 1].events = POLLOUT;
    CHECK_EQ(weir_select(cases, CASES, WEIR_FOREVER), CASES - 1);
    CHECK_EQ(close(ends[0]) | close(ends[1]), 0);
}

static int select_from_the_menu(void *chosen)
{
    *(int *)chosen = weir_select(menu.cases, KINDS, WEIR_FOREVER);
    return 0;
}

TEST(select, pthread_cancel_does_not_end_a_thread_inside_it)
{
    set_the_menu(0);
    int chosen = -1, item = 7;
    outside_thread thread;
    start_blocked_thread(&thread, select_from_the_menu, &chosen);
    CHECK_EQ(pthread_cancel(thread.id), 0);
    hold_for(WEIR_MS(10));
    CHECK_EQ(weir_channel_send(menu.cases[RECEIVED].channel, &item, WEIR_FOREVER), 0);
    CHECK_EQ(join_thread(&thread), 0);
    CHECK(chosen == RECEIVED && menu.incoming == item);
    clear_the_menu();
}

POOL_TEST(select, a_closed_channel_is_a_ready_case_with_a_status)
{
    weir_pool *pool = make_pool(workers);
    for (int kind = RECEIVED; kind <= SENT; kind++) {
        set_the_menu(1);
        weir_task *selector = spawn(pool, select_the_menu, NULL);
        hold_until_suspended(pool, 1);
        weir_channel_close(menu.cases[kind].channel);
        CHECK_EQ(weir_join(selector), kind);
        CHECK_EQ(menu.cases[kind].status, -EPIPE);
        menu.cases[kind].status = 0;
        CHECK_EQ(weir_select(menu.cases, KINDS, 0), kind);
        CHECK_EQ(menu.cases[kind].status, -EPIPE);
        clear_the_menu();
    }
    destroy_pool(pool);
}

POOL_TEST(select, a_task_may_be_joined_while_a_select_waits_for_it)
{
    weir_pool *pool = make_pool(workers);
    for (int round = 0; round < RACE_ROUNDS / 20; round++) {
        weir_semaphore *gate = make_semaphore(0);
        menu.cases[ENDED] = ended(spawn(pool, acquire_permit, gate));
        weir_task *selector = spawn(pool, select_the_menu, NULL);
        hold_until_suspended(pool, 2);
        weir_semaphore_release(gate);
        CHECK_EQ(weir_join(menu.cases[ENDED].task), 0);
        CHECK_EQ(weir_join(selector), ENDED);
        weir_semaphore_destroy(gate);
    }
    destroy_pool(pool);
}

static int hold_a_place(void *arg)
{
    occupation *place = arg;
    count_up(&place->holding);
    await_open(&place->released);
    return 0;
}

static int cancel_token_soon(void *token)
{
    CHECK_EQ(sleep_briefly(NULL), 0);
    weir_token_cancel(token);
    return 0;
}

/* The member in front ignores cancellation, so only the select can bring the other to its end. */
static int await_a_member_in_a_backlog(void *unused)
{
    weir_token *token = make_token();
    occupation place = {.group = make_group((weir_group_options){.limit = 1, .token = token})};
    spawn_members(place.group, 1, hold_a_place, &place);
    await_open(&place.holding);
    weir_case queued = ended(submit((weir_task_spec){.group = place.group, .fn = must_not_run}));
    weir_task *canceller_task = spawn(NULL, cancel_token_soon, token);
    CHECK_EQ(weir_select(&queued, 1, WEIR_FOREVER), 0);
    CHECK_EQ(weir_join(queued.task), -ECANCELED);
    open_latch(&place.released);
    CHECK_EQ(weir_group_destroy(place.group), -ECANCELED);
    CHECK_EQ(weir_join(canceller_task), 0);
    weir_token_destroy(token);
    return succeed(unused);
}

POOL_TEST(select, a_cancelled_member_of_a_backlog_ends)
{
    run_everywhere(workers, await_a_member_in_a_backlog, NULL);
}

/* ---- Selects that meet each other ---- */

enum { CHANNELS = 3, TRADERS = 6, ITEMS_EACH = TEST_SCALE(1000, 200) };

static struct {
    weir_channel *channels[CHANNELS], *closing;
    counter traders, received, receipts[TRADERS * ITEMS_EACH];
} market;

static void note_receipt(int item)
{
    CHECK_EQ(count_up(&market.receipts[item]), 1);
    if (count_up(&market.received) == TRADERS * ITEMS_EACH)
        weir_channel_close(market.closing);
}

/* Sends its own items and receives any, on every channel at once, often with little patience. */
static int trade(void *unused)
{
    int trader = count_up(&market.traders) - 1, incoming = 0, outgoing = trader * ITEMS_EACH;
    weir_case cases[2 * CHANNELS + 1] = {[2 * CHANNELS] = receiving(market.closing, &incoming)};
    for (int i = 0; i < CHANNELS; i++) {
        cases[i] = sending(market.channels[(i + trader) % CHANNELS], &outgoing);
        cases[CHANNELS + i] = receiving(market.channels[i], &incoming);
    }
    for (int round = 0, index = 0; index != 2 * CHANNELS; round++) {
        index = weir_select(cases, LENGTH_OF(cases), round % 3 ? WEIR_US(round % 20) : AN_HOUR);
        if (index < 0)
            CHECK_EQ(index, -ETIMEDOUT);
        else if (index >= CHANNELS && index < 2 * CHANNELS)
            note_receipt(incoming);
        else if (index < CHANNELS && ++outgoing % ITEMS_EACH == 0)
            memset(cases, 0, CHANNELS * sizeof *cases);
    }
    return succeed(unused);
}

POOL_TEST(select, no_item_is_lost_or_doubled_between_selects_that_time_out)
{
    weir_pool *pool = make_pool(workers);
    market.closing = make_channel(sizeof(int), 0);
    for (int i = 0; i < CHANNELS; i++)
        market.channels[i] = make_channel(sizeof(int), i == 0);
    outside_thread thread;
    start_thread(&thread, trade, NULL);
    run_members(pool, TRADERS - 1, trade, NULL);
    CHECK_EQ(join_thread(&thread), 0);
    CHECK_EQ(count_of(&market.received), TRADERS * ITEMS_EACH);
    for (int i = 0; i < CHANNELS; i++)
        weir_channel_destroy(market.channels[i]);
    weir_channel_destroy(market.closing);
    destroy_pool(pool);
}

TEST(select, it_does_not_send_to_itself)
{
    weir_channel *channel = make_channel(sizeof(int), 0);
    int item = 1;
    weir_case cases[] = {sending(channel, &item), receiving(channel, &item)};
    CHECK_EQ(weir_select(cases, 2, WEIR_MS(1)), -ETIMEDOUT);
    weir_channel_destroy(channel);
}

/* ---- Limits and misuse ---- */

static int send_seven_soon(void *channel)
{
    return sleep_briefly(NULL) | weir_channel_send(channel, &(int){7}, WEIR_FOREVER);
}

TEST(select, it_takes_the_most_cases_and_no_more)
{
    static weir_case cases[WEIR_MAX_CASES + 1];
    weir_channel *quiet = make_channel(sizeof(int), 0), *last = make_channel(sizeof(int), 0);
    int item = 0;
    for (int i = 0; i < WEIR_MAX_CASES; i++)
        cases[i] = receiving(i == WEIR_MAX_CASES - 1 ? last : quiet, &item);
    weir_pool *pool = make_pool(1);
    weir_task *sender = spawn(pool, send_seven_soon, last);
    CHECK_EQ(weir_select(cases, WEIR_MAX_CASES + 1, WEIR_FOREVER), -EINVAL);
    CHECK_EQ(weir_select(cases, WEIR_MAX_CASES, WEIR_FOREVER), WEIR_MAX_CASES - 1);
    CHECK_EQ(item, 7);
    CHECK_EQ(weir_join(sender), 0);
    weir_channel_destroy(quiet);
    weir_channel_destroy(last);
    destroy_pool(pool);
}

TEST(select, a_bad_case_is_refused_and_nothing_is_taken)
{
    weir_channel *channel = make_channel(sizeof(int), 1);
    int item = 3;
    CHECK_EQ(weir_channel_send(channel, &item, 0), 0);
    const weir_case bad[] = {receiving(NULL, &item),
                             sending(channel, NULL),
                             ended(NULL),
                             {.kind = WEIR_READY, .fd = 0},
                             {.kind = (weir_case_kind)99}};
    for (int i = 0; i < LENGTH_OF(bad); i++)
        CHECK_EQ(weir_select((weir_case[]){receiving(channel, &item), bad[i]}, 2, 0), -EINVAL);
    CHECK_EQ(weir_select((weir_case[]){receiving(channel, &item), readable(-1)}, 2, 0), -EBADF);
    CHECK_EQ(weir_select((weir_case[]){readable(INT_MAX)}, 1, WEIR_FOREVER), -EBADF);
    CHECK_EQ(weir_select(NULL, 1, 0), -EINVAL);
    CHECK_EQ(weir_select(menu.cases, -1, 0), -EINVAL);
    CHECK_EQ(weir_select(NULL, 0, 0), -ETIMEDOUT);
    CHECK_EQ(weir_channel_receive(channel, &item, 0), 0);
    weir_channel_destroy(channel);
}

static int select_own_end(void *is_set)
{
    await_open(is_set);
    CHECK_EQ(weir_select(menu.cases, KINDS, WEIR_US(100)), -ETIMEDOUT);
    return select_the_menu(NULL);
}

TEST(select, a_task_cannot_wait_only_for_itself_for_ever)
{
    weir_pool *pool = make_pool(1);
    latch is_set = 0;
    menu.cases[ENDED] = ended(spawn(pool, select_own_end, &is_set));
    open_latch(&is_set);
    CHECK_EQ(weir_join(menu.cases[ENDED].task), -EDEADLK);
    destroy_pool(pool);
}

static int select_inherited_cases(void *unused)
{
    CHECK_EQ(weir_select(&menu.cases[RECEIVED], 1, WEIR_FOREVER), -ESTALE);
    CHECK_EQ(weir_select(&menu.cases[ENDED], 1, WEIR_FOREVER), -ESTALE);
    return succeed(unused);
}

TEST(select, the_child_of_a_fork_cannot_use_its_parents_objects)
{
    set_the_menu(0);
    hold_until_others_sleep();
    CHECK_EQ(run_in_child(select_inherited_cases, NULL), 0);
    clear_the_menu();
}
