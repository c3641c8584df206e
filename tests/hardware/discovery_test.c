/* discovery_test.c: what is kept of hwloc's picture of a machine. */
#include "machines.h"
#include "test.h"

#include "hardware/discovery.h"
#include "hardware/host.h"

#include <link.h>
#include <stdlib.h>
#include <unistd.h>

static int places(const struct topology *machine, enum topology_level level)
{
    return topology_runs(machine->cpus, machine->count, level);
}

TEST(discovery, finds_every_level)
{
    struct topology machine = synthetic_machine(MANY_CPUS);

    CHECK_EQ(machine.count, 256);
    CHECK_EQ(places(&machine, TOPOLOGY_PACKAGE), 2);
    CHECK_EQ(places(&machine, TOPOLOGY_NODE), 4);
    CHECK_EQ(places(&machine, TOPOLOGY_L3), 16);
    CHECK_EQ(places(&machine, TOPOLOGY_L2), 128);
    CHECK_EQ(places(&machine, TOPOLOGY_CORE), 128);
    topology_free(&machine);
}

TEST(discovery, keeps_nodes_that_hang_from_dies_or_groups)
{
    const char *const no_kinds[] = {NULL};
    struct topology dies = saved_machine("package:1 die:2 [numa] core:2 pu:1", "", no_kinds);
    struct topology groups = saved_machine("package:1 group:2 [numa] core:2 pu:1", "", no_kinds);

    CHECK_EQ(places(&dies, TOPOLOGY_NODE), 2);
    CHECK_EQ(places(&groups, TOPOLOGY_NODE), 2);
    topology_free(&dies);
    topology_free(&groups);
}

TEST(discovery, a_cpu_without_a_core_is_its_own)
{
    struct topology machine = synthetic_machine("package:1 pu:4");

    CHECK_EQ(places(&machine, TOPOLOGY_CORE), 4);
    topology_free(&machine);
}

TEST(discovery, lists_the_fastest_kind_first_and_cpus_of_no_kind_last)
{
    struct topology machine = saved_machine("core:3 pu:1", "", (const char *[]){"2", "1", NULL});

    for (int i = 0; i < 3; i++) {
        CHECK_EQ(machine.cpus[i].number, 2 - i);
        CHECK_EQ(machine.cpus[i].kind, i);
    }
    topology_free(&machine);
}

TEST(discovery, refuses_a_cpu_number_past_the_limit)
{
    struct topology machine;
    hwloc_topology_t source;

    CHECK_EQ(hwloc_topology_init(&source), 0);
    CHECK_EQ(hwloc_topology_set_synthetic(source, "pu:2(indexes=0,16384)"), 0);
    CHECK_EQ(discovery_load(&machine, source), -EINVAL);
    CHECK_EQ(machine.count, 0);
    hwloc_topology_destroy(source);
}

TEST(discovery, this_machine_covers_the_mask)
{
    const struct topology *machine;
    struct topology part;
    struct cpu_mask mask;

    CHECK(cpu_mask_of_thread(&mask));
    CHECK(host_is_readable(&mask));
    CHECK_EQ(host_topology(&machine), 0);
    CHECK_EQ(topology_within(&part, machine, &mask), 0);
    CHECK_EQ(part.count, cpu_mask_count(&mask));
    topology_free(&part);
}

static int read_count_of_loads(struct dl_phdr_info *library, size_t size, void *count)
{
    (void)size;
    *(unsigned long long *)count = library->dlpi_adds;
    return 1;
}

TEST(discovery, loads_no_plugin_and_leaves_the_environment_as_it_was)
{
    const struct topology *machine;
    unsigned long long before, after;

    CHECK_EQ(unsetenv("HWLOC_PLUGINS_PATH"), 0);
    char **variables = environ;
    dl_iterate_phdr(read_count_of_loads, &before);
    CHECK_EQ(host_topology(&machine), 0);
    dl_iterate_phdr(read_count_of_loads, &after);
    CHECK_EQ(after, before);
    CHECK(environ == variables && !getenv("HWLOC_PLUGINS_PATH"));
}
