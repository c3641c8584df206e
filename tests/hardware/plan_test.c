/* plan_test.c: the worker count and each worker's CPUs, on made-up machines. */
#include "machines.h"
#include "test.h"

#define PLAN(...) plan_for(&machine, (struct plan_request){__VA_ARGS__})
#define CHECK_COUNT(call, count, why)                                                              \
    do {                                                                                           \
        const struct plan *made = (call);                                                          \
        CHECK_EQ(made->workers, count);                                                            \
        CHECK_EQ((int)made->reason, why);                                                          \
    } while (0)

static struct topology machine;

TEST(plan, count_is_the_smaller_of_mask_and_quota)
{
    machine = synthetic_machine(SIXTY_FOUR_CPUS);
    CHECK_COUNT(PLAN(.quota = 0), 64, PLAN_BY_MASK);
    CHECK_COUNT(PLAN(.quota = 1500), 2, PLAN_BY_QUOTA);
    CHECK_COUNT(PLAN(.quota = 2000), 2, PLAN_BY_QUOTA);
    CHECK_COUNT(PLAN(.quota = 2001), 3, PLAN_BY_QUOTA);
    CHECK_COUNT(PLAN(.quota = 1), 1, PLAN_BY_QUOTA);
    CHECK_COUNT(PLAN(.quota = INT32_MAX), 64, PLAN_BY_MASK);
    CHECK_COUNT(PLAN(.mask = mask_of("37")), 1, PLAN_BY_MASK);
    CHECK_COUNT(PLAN(.mask = mask_of("3,9,40"), .quota = 8000), 3, PLAN_BY_MASK);
}

TEST(plan, a_stated_count_wins_but_adds_no_cpus)
{
    machine = synthetic_machine(TWO_SOCKETS);
    CHECK_COUNT(PLAN(.settings.workers = 5, .quota = 1500), 5, PLAN_BY_OPTION);
    CHECK_COUNT(PLAN(.settings = {.workers = 40, .workers_from_environment = true}), 40,
                PLAN_BY_ENVIRONMENT);
    CHECK_EQ(PLAN(.settings.workers = 5, .quota = 1500)->cpus, 2);
    CHECK_EQ(PLAN(.settings.workers = 40)->cpus, 16);
}

TEST(plan, count_stops_at_the_limit)
{
    CHECK_COUNT(PLAN(.mask = mask_of("0-8191"), .blind = true), WEIR_MAX_WORKERS, PLAN_BY_LIMIT);
}

TEST(plan, two_sockets_are_dealt_by_whole_cores)
{
    machine = synthetic_machine(TWO_SOCKETS);
    CHECK_STR(shares_of(PLAN(.settings.workers = 2)), "0-3,8-11 4-7,12-15");
    CHECK_STR(shares_of(PLAN(.settings.workers = 3)), "0-1,8-9 2-3,10-11 4-7,12-15");
    CHECK_STR(shares_of(PLAN(.settings.workers = 8)), "0,8 1,9 2,10 3,11 4,12 5,13 6,14 7,15");
}

TEST(plan, cores_are_split_only_as_far_as_needed)
{
    machine = synthetic_machine("package:2 core:2 pu:2");
    CHECK_STR(shares_of(PLAN(.settings.workers = 5)), "0 1 2-3 4-5 6-7");
    CHECK_STR(shares_of(PLAN(.settings.workers = 6)), "0 1 2-3 4 5 6-7");
    CHECK_STR(shares_of(PLAN(.quota = 0)), "0 1 2 3 4 5 6 7");
}

TEST(plan, a_small_container_may_use_the_whole_of_a_large_host)
{
    machine = synthetic_machine(SIXTY_FOUR_CPUS);
    CHECK_STR(shares_of(PLAN(.quota = 1500)), "0-31 32-63");
    CHECK_STR(shares_of(PLAN(.quota = 1000)), "0-63");
}

TEST(plan, shares_follow_the_nodes_and_caches_of_256_cpus)
{
    machine = synthetic_machine(MANY_CPUS);
    CHECK_STR(shares_of(PLAN(.settings.workers = 4)), "0-63 64-127 128-191 192-255");
    CHECK_STR(shares_of(PLAN(.settings.workers = 6)), "0-31 32-63 64-127 128-159 160-191 192-255");
    CHECK_COUNT(PLAN(.quota = 0), 256, PLAN_BY_MASK);
}

TEST(plan, hybrid_cores_go_fast_then_slow_then_siblings)
{
    machine = hybrid_machine();
    CHECK_STR(shares_of(PLAN(.settings.workers = 2)), "0,2,8-9 4,6,10-11");
    CHECK_STR(shares_of(PLAN(.settings.workers = 6)), "8-9 10-11 0 2 4 6");
    CHECK_STR(shares_of(PLAN(.settings.workers = 7)), "8 9 10-11 0 2 4 6");
    CHECK_STR(shares_of(PLAN(.quota = 0)), "8 9 10 11 0 2 4 6");
}

/* Otherwise the first workers of every process would queue for one core each, beside idle ones. */
TEST(plan, spare_slow_cores_go_to_the_fast_workers_too)
{
    machine = hybrid_machine();
    CHECK_STR(shares_of(PLAN(.settings.workers = 3)), "0,2,8-9 4,10-11 6");
    CHECK_STR(shares_of(PLAN(.settings.workers = 4)), "0,8-9 2,10-11 4 6");
}

TEST(plan, small_steps_in_frequency_make_no_kinds)
{
    machine = rated_machine(
        "l3:2 core:4 pu:1", "FrequencyMaxMHz",
        (const char *[]){"5352", "5352", "5352", "5352", "5512", "5672", "5832", "5992", NULL});
    CHECK_STR(shares_of(PLAN(.settings.workers = 4)), "0-1 2-3 4-5 6-7");
}

TEST(plan, a_wide_gap_or_another_core_type_makes_a_kind)
{
    machine = rated_machine("core:4 pu:1", "LinuxCapacity",
                            (const char *[]){"718", "731", "997", "1024", NULL});
    CHECK_STR(shares_of(PLAN(.quota = 0)), "2 3 0 1");
    topology_free(&machine);
    machine = rated_machine("core:3 pu:1", "CoreType",
                            (const char *[]){"IntelLowPower", "IntelAtom", "IntelCore", NULL});
    CHECK_STR(shares_of(PLAN(.quota = 0)), "2 1 0");
}

TEST(plan, no_share_straddles_nodes_that_hold_several_packages)
{
    machine = synthetic_machine("group:2 [numa] package:3 core:2 pu:1");
    CHECK_STR(shares_of(PLAN(.settings.workers = 3)), "0-3 4-5 6-11");
    CHECK_STR(shares_of(PLAN(.settings.workers = 4)), "0-3 4-5 6-9 10-11");
}

TEST(plan, no_share_straddles_caches_that_hold_several_nodes)
{
    machine = synthetic_machine("package:1 l3:2 group:3 [numa] core:2 pu:1");
    CHECK_STR(shares_of(PLAN(.settings.workers = 3)), "0-3 4-5 6-11");
}

TEST(plan, openmp_turns_only_automatic_pinning_off)
{
    machine = synthetic_machine("core:3 pu:1");
    CHECK_STR(shares_of(PLAN(.has_openmp = true)), "0-2 0-2 0-2");
    CHECK_STR(shares_of(PLAN(.has_openmp = true, .settings.insists_on_pins = true)), "0 1 2");
    CHECK_STR(shares_of(PLAN(.has_openmp = true, .settings.pinning = WEIR_PIN_CORES)), "0 1 2");
}

TEST(plan, a_mask_with_holes_is_dealt_by_what_is_left_of_each_core)
{
    machine = synthetic_machine(TWO_SOCKETS);
    CHECK_STR(shares_of(PLAN(.mask = mask_of("0,2,8,13"), .settings.workers = 2)), "0,2,8 13");
    CHECK_STR(shares_of(PLAN(.mask = mask_of("0,2,8,13"), .settings.workers = 3)), "0,8 2 13");
    CHECK_STR(shares_of(PLAN(.mask = mask_of("0,2,8,13"))), "0 8 2 13");
}

TEST(plan, cpu_numbers_may_pass_what_a_cpu_set_holds)
{
    machine = synthetic_machine("core:2 pu:2(indexes=5,1024,4000,16383)");
    CHECK_STR(shares_of(PLAN(.settings.workers = 2)), "5,1024 4000,16383");
}

TEST(plan, more_workers_than_cpus_all_get_the_whole_mask)
{
    machine = synthetic_machine(TWO_SOCKETS);
    const struct plan *plan = PLAN(.mask = mask_of("1-3"), .settings.workers = 4);
    CHECK_EQ((int)plan->binding, PLAN_UNPINNED_CROWDED);
    CHECK_STR(shares_of(plan), "1-3 1-3 1-3 1-3");
}

TEST(plan, pinning_off_gives_the_whole_mask)
{
    machine = synthetic_machine(TWO_SOCKETS);
    const struct plan *plan = PLAN(.mask = mask_of("1,4-5"), .settings.pinning = WEIR_PIN_OFF);
    CHECK_EQ((int)plan->binding, PLAN_UNPINNED_BY_REQUEST);
    CHECK_STR(shares_of(plan), "1,4-5 1,4-5 1,4-5");
}

TEST(plan, a_cpu_that_the_topology_lacks_turns_pinning_off)
{
    machine = synthetic_machine("core:2 pu:1");
    const struct plan *plan = PLAN(.mask = mask_of("0-2"));
    CHECK_EQ((int)plan->binding, PLAN_UNPINNED_BLIND);
    CHECK_STR(shares_of(plan), "0-2 0-2 0-2");
}

TEST(plan, pinning_to_cores_ignores_siblings_in_the_count)
{
    machine = synthetic_machine("package:2 core:2 pu:2");
    CHECK_COUNT(PLAN(.settings.pinning = WEIR_PIN_CORES), 4, PLAN_BY_CORES);
    CHECK_COUNT(PLAN(.settings.pinning = WEIR_PIN_CORES, .quota = 2500), 3, PLAN_BY_QUOTA);
    CHECK_STR(shares_of(PLAN(.settings.pinning = WEIR_PIN_CORES)), "0-1 2-3 4-5 6-7");
    CHECK_STR(shares_of(PLAN(.settings = {.workers = 6, .pinning = WEIR_PIN_CORES})),
              "0-1 2-3 4-5 6-7 0-1 2-3");
}

TEST(plan, pinning_to_cores_rotates_among_the_fastest)
{
    const struct settings one = {.workers = 1, .pinning = WEIR_PIN_CORES};

    machine = hybrid_machine();
    CHECK_STR(shares_of(PLAN(.settings = one, .rotation = 0)), "8-9");
    CHECK_STR(shares_of(PLAN(.settings = one, .rotation = 1)), "10-11");
    CHECK_STR(shares_of(PLAN(.settings = one, .rotation = 2)), "8-9");
}
