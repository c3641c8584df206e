/* depth_order.c: after any adds and removes, the order has exactly its tasks, and has them sorted.
 */
#include "queue/depth_order.h"
#include "fixtures.h"
#include "simulation/program/random.h"

enum { ITEMS = 300, STEPS = TEST_SCALE(3000, 600) };

static struct item {
    struct work work;
    bool is_in;
} items[ITEMS];

static bool goes_first(const struct work *work, const struct work *other)
{
    if (work->depth != other->depth)
        return work->depth > other->depth;
    return work->order != other->order ? work->order < other->order : work < other;
}

static void check_contents(const struct depth_order *order, int count)
{
    struct work *last = NULL;
    for (struct work *work = depth_order_after(order, (struct depth_key){0}); work;
         last = work, work = depth_order_after(order, depth_key_of(work)), count--) {
        CHECK(CONTAINER_OF(work, struct item, work)->is_in);
        CHECK(!last || goes_first(last, work));
        CHECK(depth_order_before(order, depth_key_of(work)) == last);
    }
    CHECK(depth_order_before(order, depth_key_behind(0)) == last);
    CHECK_EQ(count, 0);
}

TEST(depth_order, random_adds_and_removes_keep_it_sorted)
{
    static const uint16_t depths[] = {0, 1, 2, UINT16_MAX};
    static const uint32_t orders[] = {0, 0, 1, 7, UINT32_MAX};
    struct depth_order order = {0};
    struct random dice = {1};
    for (int step = 0, count = 0; step < STEPS; step++) {
        struct item *item = &items[random_between(&dice, 0, ITEMS - 1)];
        if (item->is_in) {
            depth_order_remove(&order, &item->work);
        } else {
            item->work.depth = depths[random_between(&dice, 0, LENGTH_OF(depths) - 1)];
            item->work.order = orders[random_between(&dice, 0, LENGTH_OF(orders) - 1)];
            depth_order_add(&order, &item->work);
        }
        item->is_in = !item->is_in;
        check_contents(&order, count += item->is_in ? 1 : -1);
    }
}

TEST(depth_order, work_with_no_order_keeps_that_of_its_arrival)
{
    struct depth_order order = {0};
    for (int index = ITEMS; index-- > 0;) {
        items[index].work = (struct work){0};
        depth_order_add(&order, &items[index].work);
    }
    for (int index = ITEMS; index-- > 0; depth_order_remove(&order, &items[index].work))
        CHECK(depth_order_after(&order, (struct depth_key){0}) == &items[index].work);
}
