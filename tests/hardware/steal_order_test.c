/* steal_order_test.c: whom each worker robs first, on made-up machines. */
#include "machines.h"
#include "test.h"

static struct topology machine;

static const char *order_of(const struct plan *plan, int thief)
{
    static char text[256];
    const uint16_t *victims = steal_order_of(&plan->steal_order, thief);

    for (int i = 0, length = 0; i < plan->workers - 1; i++)
        length += snprintf(text + length, sizeof text - length, "%s%d", i ? " " : "", victims[i]);
    return text;
}

TEST(steal_order, goes_core_then_cache_then_node_then_the_rest)
{
    machine = synthetic_machine("package:2 [numa] l3:2 core:2 pu:2");
    const struct plan *plan = plan_for(&machine, (struct plan_request){0});

    CHECK_STR(order_of(plan, 0), "1 2 3 4 5 6 7 8 9 10 11 12 13 14 15");
    CHECK_STR(order_of(plan, 15), "14 13 12 11 8 9 10 7 0 1 2 3 4 5 6");
}

/* The numbers of this machine spell out its levels, so the test needs no measure of weir's. */
TEST(steal_order, is_nearest_first_on_256_cpus)
{
    const int spans[] = {2, 16, 64, 128, 256};

    machine = synthetic_machine(MANY_CPUS);
    const struct plan *plan = plan_for(&machine, (struct plan_request){0});
    for (int thief = 0; thief < 256; thief++) {
        const uint16_t *victims = steal_order_of(&plan->steal_order, thief);
        CHECK_EQ(plan->owners[thief], thief);
        for (int level = 0, i = 0; level < 5; level++) {
            for (; i < spans[level] - 1; i++)
                CHECK_EQ(victims[i] / spans[level], thief / spans[level]);
        }
    }
}

TEST(steal_order, neighbours_start_apart_in_another_package)
{
    struct cpu_mask first_victims = {0};

    machine = synthetic_machine("package:2 [numa] core:8 pu:1");
    const struct plan *plan = plan_for(&machine, (struct plan_request){0});
    for (int thief = 0; thief < 8; thief++)
        cpu_mask_add(&first_victims, steal_order_of(&plan->steal_order, thief)[7]);
    CHECK_STR(list_of(&first_victims), "8-15");
}

TEST(steal_order, is_a_ring_when_workers_have_no_place)
{
    machine = synthetic_machine("core:2 pu:1");
    const struct plan *plan = plan_for(&machine, (struct plan_request){.settings.workers = 5});

    CHECK_STR(order_of(plan, 0), "1 2 3 4");
    CHECK_STR(order_of(plan, 3), "4 0 1 2");
    CHECK_STR(order_of(plan, 4), "0 1 2 3");
}
