/* machines.c: made-up machines, and plans for them. */
#include "machines.h"

#include "hardware/discovery.h"
#include "test.h"

enum { TEXT_BYTES = 8192 };

static hwloc_topology_t described(const char *description)
{
    hwloc_topology_t source;

    CHECK_EQ(hwloc_topology_init(&source), 0);
    CHECK_EQ(hwloc_topology_set_synthetic(source, description), 0);
    return source;
}

static struct topology discovered(hwloc_topology_t source)
{
    struct topology machine;

    CHECK_EQ(discovery_load(&machine, source), 0);
    hwloc_topology_destroy(source);
    return machine;
}

struct topology synthetic_machine(const char *description)
{
    return discovered(described(description));
}

/* Destroys the original. */
static struct topology reloaded(hwloc_topology_t original)
{
    hwloc_topology_t copy;
    char *xml;
    int length;

    CHECK_EQ(hwloc_topology_export_xmlbuffer(original, &xml, &length, 0), 0);
    CHECK_EQ(hwloc_topology_init(&copy), 0);
    CHECK_EQ(hwloc_topology_set_xmlbuffer(copy, xml, length), 0);
    struct topology machine = discovered(copy);

    hwloc_free_xmlbuffer(original, xml);
    hwloc_topology_destroy(original);
    return machine;
}

/* `info` may be NULL. */
static void add_kind(hwloc_topology_t machine, hwloc_bitmap_t cpus, int rank,
                     struct hwloc_info_s *info)
{
#if HWLOC_API_VERSION >= 0x00030000
    struct hwloc_infos_s infos = {.array = info, .count = info != NULL};
    CHECK_EQ(hwloc_cpukinds_register(machine, cpus, rank, &infos, 0), 0);
#else
    CHECK_EQ(hwloc_cpukinds_register(machine, cpus, rank, info != NULL, info, 0), 0);
#endif
}

struct topology rated_machine(const char *description, const char *rating,
                              const char *const values[])
{
    hwloc_topology_t original = described(description);

    CHECK_EQ(hwloc_topology_load(original), 0);
    for (unsigned core = 0; values[core]; core++) {
        hwloc_obj_t found = hwloc_get_obj_by_type(original, HWLOC_OBJ_CORE, core);
        struct hwloc_info_s info = {(char *)rating, (char *)values[core]};
        add_kind(original, found->cpuset, (int)core, &info);
    }
    return reloaded(original);
}

struct topology saved_machine(const char *description, const char *absent,
                              const char *const kinds[])
{
    hwloc_topology_t original = described(description);
    hwloc_bitmap_t cpus = hwloc_bitmap_alloc();

    CHECK_EQ(hwloc_topology_load(original), 0);
    CHECK_EQ(hwloc_bitmap_list_sscanf(cpus, absent), 0);
    hwloc_bitmap_not(cpus, cpus);
    CHECK_EQ(hwloc_topology_restrict(original, cpus, 0), 0);
    for (int kind = 0; kinds[kind]; kind++) {
        CHECK_EQ(hwloc_bitmap_list_sscanf(cpus, kinds[kind]), 0);
        add_kind(original, cpus, 100 - kind, NULL);
    }
    hwloc_bitmap_free(cpus);
    return reloaded(original);
}

struct topology hybrid_machine(void)
{
    return saved_machine("package:1 l3:1 core:6 pu:2", "1,3,5,7",
                         (const char *[]){"8-11", "0,2,4,6", NULL});
}

struct cpu_mask mask_of(const char *list)
{
    hwloc_bitmap_t cpus = hwloc_bitmap_alloc();
    struct cpu_mask mask = {0};

    CHECK_EQ(hwloc_bitmap_list_sscanf(cpus, list), 0);
    for (int cpu = -1; (cpu = hwloc_bitmap_next(cpus, cpu)) >= 0;)
        cpu_mask_add(&mask, cpu);
    hwloc_bitmap_free(cpus);
    return mask;
}

struct cpu_mask whole_mask(const struct topology *machine)
{
    struct cpu_mask mask = {0};

    for (int i = 0; i < machine->count; i++)
        cpu_mask_add(&mask, machine->cpus[i].number);
    return mask;
}

const char *list_of(const struct cpu_mask *mask)
{
    static char text[TEXT_BYTES];
    hwloc_bitmap_t cpus = hwloc_bitmap_alloc();

    for (int cpu = -1; (cpu = cpu_mask_next(mask, cpu + 1)) >= 0;)
        hwloc_bitmap_set(cpus, (unsigned)cpu);
    CHECK(hwloc_bitmap_list_snprintf(text, sizeof text, cpus) < TEXT_BYTES);
    hwloc_bitmap_free(cpus);
    return text;
}

const struct plan *plan_for(const struct topology *machine, struct plan_request request)
{
    static struct plan plan;

    if (cpu_mask_count(&request.mask) == 0)
        request.mask = whole_mask(machine);
    plan_free(&plan);
    CHECK_EQ(plan_make(&plan, &request, machine), 0);
    return &plan;
}

const char *shares_of(const struct plan *plan)
{
    static char text[TEXT_BYTES];

    for (int worker = 0, length = 0; worker < plan->workers; worker++) {
        struct cpu_mask share;
        plan_share(plan, worker, &share);
        length += snprintf(text + length, sizeof text - length, "%s%s", worker > 0 ? " " : "",
                           list_of(&share));
        CHECK(length < TEXT_BYTES);
    }
    return text;
}
