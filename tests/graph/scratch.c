/* scratch.c: slots are exclusive, reused, and few. */
#include "child.h"
#include "fixtures.h"

#include <stdlib.h>

typedef struct {
    int number, uses; /* plain, so that TSan checks each hand-over */
    bool is_held;
} tool;

typedef struct {
    weir_scratch *scratch;
    counter made, arrived;
    int finished, uses, refusal, crowd;
} workshop;

static int make_tool(void *slot, void *arg)
{
    workshop *shop = arg;
    tool *made = slot;
    CHECK(made->number == 0 && made->uses == 0 && (uintptr_t)slot % 128 == 0);
    made->number = shop->refusal ? -1 : count_up(&shop->made);
    return shop->refusal;
}

static void finish_tool(void *slot, void *arg)
{
    workshop *shop = arg;
    shop->finished++;
    shop->uses += ((tool *)slot)->uses;
}

static void open_workshop(workshop *shop)
{
    *shop = (workshop){0};
    weir_scratch_spec spec = {sizeof(tool), make_tool, finish_tool, .arg = shop};
    CHECK_EQ(weir_scratch_create(&shop->scratch, &spec), 0);
}

static void close_workshop(workshop *shop, int uses)
{
    weir_scratch_destroy(shop->scratch);
    CHECK_EQ(shop->finished, count_of(&shop->made));
    CHECK_EQ(shop->uses, uses);
}

static tool *take_tool(workshop *shop)
{
    void *slot = NULL;
    CHECK_EQ(weir_scratch_take(shop->scratch, &slot), 0);
    tool *taken = slot;
    CHECK(!taken->is_held);
    taken->is_held = true;
    taken->uses++;
    return taken;
}

static void give_tool(workshop *shop, tool *held)
{
    CHECK(held->is_held);
    held->is_held = false;
    weir_scratch_give(shop->scratch, held);
}

static int use_tool(void *shop)
{
    give_tool(shop, take_tool(shop));
    return 0;
}

TEST(scratch, a_thread_gets_its_own_slots_back)
{
    workshop shop;
    open_workshop(&shop);
    for (int round = 0; round < 10; round++) {
        tool *held[7];
        for (int i = 0; i < LENGTH_OF(held); i++)
            held[i] = take_tool(&shop);
        for (int i = LENGTH_OF(held); i-- > 0;)
            give_tool(&shop, held[i]);
    }
    CHECK_EQ(count_of(&shop.made), 7);
    tool *last = take_tool(&shop);
    give_tool(&shop, last);
    CHECK_EQ(take_tool(&shop), last);
    give_tool(&shop, last);
    close_workshop(&shop, 72);
}

static int use_tool_often(void *shop)
{
    for (int use = 0; use < 1000; use++)
        use_tool(shop);
    return 0;
}

POOL_TEST(scratch, users_who_take_turns_share_one_slot)
{
    weir_pool *pool = make_pool(workers);
    workshop shop;
    open_workshop(&shop);
    for (int turn = 0; turn < 20; turn++) {
        outside_thread thread;
        start_thread(&thread, use_tool_often, &shop);
        CHECK_EQ(join_thread(&thread), 0);
        CHECK_EQ(run_as_task(pool, use_tool_often, &shop), 0);
    }
    CHECK_EQ(count_of(&shop.made), 1);
    close_workshop(&shop, 40 * 1000);
    destroy_pool(pool);
}

static int hold_tool_in_a_crowd(void *arg)
{
    workshop *shop = arg;
    tool *held = take_tool(shop);
    int arrived = count_up(&shop->arrived);
    await_count(&shop->arrived, (arrived + shop->crowd - 1) / shop->crowd * shop->crowd);
    give_tool(shop, held);
    return 0;
}

POOL_TEST(scratch, slots_are_held_across_waits_and_stay_near_the_most_held)
{
    weir_pool *pool = make_pool(workers);
    workshop shop;
    open_workshop(&shop);
    shop.crowd = 40;
    for (int round = 0; round < 5; round++)
        run_members(pool, shop.crowd, hold_tool_in_a_crowd, &shop);
    CHECK_LE(shop.crowd, count_of(&shop.made));
    CHECK_LE(count_of(&shop.made), shop.crowd + shop.crowd / 8);
    close_workshop(&shop, 5 * shop.crowd);
    destroy_pool(pool);
}

TEST(scratch, random_takes_and_gives_keep_slots_near_the_most_held)
{
    enum { MOST = 20000 };
    static tool *held[MOST];
    workshop shop;
    open_workshop(&shop);
    unsigned seed = 1;
    int count = 0, peak = 0, takes = 0;
    for (int step = 0; step < 10 * MOST; step++) {
        bool is_rising = step / MOST % 3 != 2;
        if (count == 0 || (count < MOST && rand_r(&seed) % 8 < (is_rising ? 5 : 2))) {
            held[count++] = take_tool(&shop);
            takes++;
        } else {
            tool **given = &held[rand_r(&seed) % count];
            give_tool(&shop, *given);
            *given = held[--count];
        }
        peak = count > peak ? count : peak;
        CHECK_LE(count_of(&shop.made), peak + peak / 8);
    }
    while (count > 0)
        give_tool(&shop, held[--count]);
    close_workshop(&shop, takes);
}

static int use_two_tools(int64_t index, void *shop)
{
    tool *first = take_tool(shop);
    int status =
        index % 1000 ? use_tool(shop) : weir_yield() | weir_both(use_tool, shop, succeed, NULL);
    give_tool(shop, first);
    return status;
}

POOL_TEST(scratch, no_two_users_hold_one_slot)
{
    enum { USERS = TEST_SCALE(400000, 40000) };
    weir_pool *pool = make_pool(workers);
    workshop shop;
    open_workshop(&shop);
    CHECK_EQ(weir_for(0, USERS, use_two_tools, &shop, &(weir_for_options){.pool = pool}), 0);
    close_workshop(&shop, 2 * USERS);
    destroy_pool(pool);
}

TEST(scratch, a_failed_init_leaves_no_slot)
{
    workshop shop;
    open_workshop(&shop);
    void *slot = &shop;
    shop.refusal = FAILURE;
    CHECK_EQ(weir_scratch_take(shop.scratch, &slot), FAILURE);
    CHECK_EQ(slot, NULL);
    shop.refusal = 0;
    use_tool(&shop);
    close_workshop(&shop, 1);
}

TEST(scratch, bad_input_is_refused)
{
    weir_scratch *scratch = NULL;
    void *slot = &slot;
    CHECK_EQ(weir_scratch_create(NULL, &(weir_scratch_spec){.size = 1}), -EINVAL);
    CHECK_EQ(weir_scratch_create(&scratch, NULL), -EINVAL);
    CHECK_EQ(weir_scratch_create(&scratch, &(weir_scratch_spec){0}), -EINVAL);
    CHECK_EQ(weir_scratch_create(&scratch, &(weir_scratch_spec){.size = WEIR_MAX_SCRATCH_SIZE + 1}),
             -EINVAL);
    CHECK_EQ(weir_scratch_take(NULL, &slot), -EINVAL);
    CHECK_EQ(slot, NULL);
    CHECK_EQ(weir_scratch_create(&scratch, &(weir_scratch_spec){.size = 1}), 0);
    CHECK_EQ(weir_scratch_take(scratch, NULL), -EINVAL);
    weir_scratch_give(scratch, NULL);
    weir_scratch_give(NULL, &slot);
    weir_scratch_destroy(scratch);
    weir_scratch_destroy(NULL);
}

static int use_inherited_scratch(void *arg)
{
    workshop *shop = arg;
    void *slot;
    CHECK_EQ(weir_scratch_take(shop->scratch, &slot), -ESTALE);
    weir_scratch_destroy(shop->scratch);
    return shop->finished;
}

TEST(scratch, is_stale_after_a_fork)
{
    workshop shop;
    open_workshop(&shop);
    tool *held = take_tool(&shop);
    CHECK_EQ(run_in_child(use_inherited_scratch, &shop), 0);
    give_tool(&shop, held);
    /* So many uses make this thread the slot's keeper, whose take is a shorter path. */
    enum { USES = 10000 };
    for (int i = 0; i < USES; i++)
        use_tool(&shop);
    CHECK_EQ(run_in_child(use_inherited_scratch, &shop), 0);
    close_workshop(&shop, 1 + USES);
}

static int use_tool_beyond_a_timeout(void *shop)
{
    tool *held = take_tool(shop);
    int status = weir_sleep(WEIR_FOREVER);
    use_tool(shop);
    give_tool(shop, held);
    return status;
}

static int time_out_with_a_tool(void *shop)
{
    CHECK_EQ(weir_within(WEIR_MS(1), use_tool_beyond_a_timeout, shop), -ETIMEDOUT);
    return 0;
}

POOL_TEST(scratch, cancelled_code_still_takes_and_gives)
{
    workshop shop;
    open_workshop(&shop);
    run_in_new_pool(workers, time_out_with_a_tool, &shop);
    time_out_with_a_tool(&shop);
    CHECK_EQ(count_of(&shop.made), 2);
    close_workshop(&shop, 4);
}
