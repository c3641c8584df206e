/* property_test.c: what holds for every plan, checked over seeded masks and worker counts. */
#include "machines.h"
#include "test.h"

#include <stdlib.h>

enum { MOST = 260 }; /* CPUs, cores or workers */

/* What one plan's shares come to. */
struct usage {
    int cpus;
    int cores;
    int users_of_cpu[MOST];
    int users_of_core[MOST];
    int kind_of_worker[MOST]; /* the fastest in its share */
};

static void count_worker(struct usage *usage, const struct topology *machine,
                         const struct plan *plan, int worker)
{
    struct cpu_mask share;
    int last_core = -1;
    int cores = 0;

    plan_share(plan, worker, &share);
    for (int i = 0; i < machine->count; i++) {
        const struct topology_cpu *cpu = &machine->cpus[i];
        if (!cpu_mask_has(&share, cpu->number))
            continue;
        CHECK(cpu_mask_has(&plan->mask, cpu->number));
        usage->cpus += usage->users_of_cpu[cpu->number]++ == 0;
        if (cpu->place[TOPOLOGY_CORE] == last_core)
            continue;
        last_core = cpu->place[TOPOLOGY_CORE];
        usage->cores += usage->users_of_core[last_core]++ == 0;
        if (cores++ == 0)
            usage->kind_of_worker[worker] = cpu->kind;
    }
    CHECK(plan->binding == PLAN_PINNED_TO_CORES ? cores == 1 : cores >= 1);
}

static int cores_in_mask(const struct topology *machine, const struct cpu_mask *mask)
{
    struct cpu_mask cores = {0};

    for (int i = 0; i < machine->count; i++) {
        if (cpu_mask_has(mask, machine->cpus[i].number))
            cpu_mask_add(&cores, machine->cpus[i].place[TOPOLOGY_CORE]);
    }
    return cpu_mask_count(&cores);
}

static void check_shares(const struct topology *machine, const struct plan *plan)
{
    struct usage usage = {0};

    for (int worker = 0; worker < plan->workers; worker++)
        count_worker(&usage, machine, plan, worker);
    if (plan->binding != PLAN_PINNED_TO_CORES)
        CHECK_EQ(usage.cpus, cpu_mask_count(&plan->mask));
    if (!plan_is_pinned(plan))
        return;

    int cores = cores_in_mask(machine, &plan->mask);
    CHECK_LE(plan->workers < cores ? plan->workers : cores, usage.cores);
    for (int i = 0; i < MOST; i++) {
        if (plan->binding == PLAN_PINNED_TO_SHARES)
            CHECK_LE(usage.users_of_cpu[i], 1);
        if (plan->workers <= cores)
            CHECK_LE(usage.users_of_core[i], 1);
    }
    /* Two workers on two CPUs get one each by number, without a look at the topology. */
    if (plan->binding == PLAN_PINNED_TO_SHARES && usage.cpus == 2)
        return;
    for (int worker = 1; worker < plan->workers && worker < cores; worker++)
        CHECK_LE(usage.kind_of_worker[worker - 1], usage.kind_of_worker[worker]);
}

static void check_steal_order(const struct plan *plan, int thief)
{
    const uint16_t *victims = steal_order_of(&plan->steal_order, thief);
    bool by_distance = plan->workers <= plan->topology.count;
    bool seen[MOST] = {0};

    for (int i = 0; i < plan->workers - 1; i++) {
        CHECK(victims[i] < plan->workers && victims[i] != thief && !seen[victims[i]]);
        seen[victims[i]] = true;
        if (by_distance && i > 0)
            CHECK(topology_distance(&plan->homes[thief], &plan->homes[victims[i - 1]]) <=
                  topology_distance(&plan->homes[thief], &plan->homes[victims[i]]));
    }
}

static struct plan_request random_request(const struct topology *machine, unsigned *seed)
{
    struct plan_request request = {.rotation = (unsigned)rand_r(seed)};
    int eighths = 1 + rand_r(seed) % 8;

    cpu_mask_add(&request.mask, machine->cpus[rand_r(seed) % machine->count].number);
    for (int i = 0; i < machine->count; i++) {
        if (rand_r(seed) % 8 < eighths)
            cpu_mask_add(&request.mask, machine->cpus[i].number);
    }
    request.settings.workers = rand_r(seed) % (cpu_mask_count(&request.mask) + 3);
    request.settings.pinning = rand_r(seed) % 4 == 0 ? WEIR_PIN_CORES : WEIR_PIN_AUTO;
    return request;
}

static void check_plans(struct topology machine, int rounds)
{
    unsigned seed = 1;

    for (int round = 0; round < rounds; round++) {
        const struct plan *plan = plan_for(&machine, random_request(&machine, &seed));
        check_shares(&machine, plan);
        for (int thief = 0; thief < plan->workers; thief++)
            check_steal_order(plan, thief);
    }
    topology_free(&machine);
}

TEST(property, two_sockets)
{
    check_plans(synthetic_machine(TWO_SOCKETS), 1000);
}

TEST(property, many_cpus)
{
    check_plans(synthetic_machine(MANY_CPUS), TEST_SCALE(200, 30));
}

TEST(property, odd_counts_and_four_threads_a_core)
{
    check_plans(synthetic_machine("package:3 l3:1 l2:3 [numa] core:3 pu:4"), TEST_SCALE(400, 80));
}

TEST(property, hybrid)
{
    check_plans(hybrid_machine(), 1000);
}

TEST(property, three_kinds_scattered_over_two_packages)
{
    const char *const kinds[] = {"2-3,20-21", "0-1,4-9,16-19", "10-15,22-31", NULL};

    check_plans(saved_machine("package:2 [numa] l2:4 core:2 pu:2", "", kinds), 1000);
}

TEST(property, nodes_that_hold_packages)
{
    check_plans(synthetic_machine("group:3 [numa] package:3 l2:2 core:2 pu:2"),
                TEST_SCALE(400, 80));
}
