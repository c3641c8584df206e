/* table.c: prints a report for a person to read. */
#include "info.h"

static const char *const reasons[] = {
    [PLAN_BY_OPTION] = "as --workers asks",
    [PLAN_BY_ENVIRONMENT] = "as WEIR_WORKERS asks",
    [PLAN_BY_MASK] = "one for each CPU in the mask",
    [PLAN_BY_CORES] = "one for each physical core in the mask",
    [PLAN_BY_QUOTA] = "the quota, rounded up",
    [PLAN_BY_LIMIT] = "the most that a pool can have",
};

static const char *const bindings[] = {
    [PLAN_PINNED_TO_SHARES] = "each worker to its share of the mask",
    [PLAN_PINNED_TO_CORES] = "each worker to one core; where cores are to spare, pools vary",
    [PLAN_UNPINNED_BY_REQUEST] = "none: it is turned off",
    [PLAN_UNPINNED_ALONE] = "none: there is only one worker or one CPU",
    [PLAN_UNPINNED_CROWDED] = "none: the workers outnumber the CPUs",
    [PLAN_UNPINNED_OPENMP] = "none: an OpenMP runtime is loaded",
    [PLAN_UNPINNED_FILTERED] = "none: this service has a system call filter",
    [PLAN_UNPINNED_BLIND] = "none: the topology of the mask is unknown",
};

static const char *const level_nouns[TOPOLOGY_LEVELS] = {
    [TOPOLOGY_PACKAGE] = "package", [TOPOLOGY_NODE] = "NUMA node", [TOPOLOGY_L3] = "L3 cache",
    [TOPOLOGY_L2] = "L2 cache",     [TOPOLOGY_CORE] = "core",
};

/* Enough for any list of CPUs or workers: a number, and its separator, take at most six bytes. */
enum { LIST_BYTES = 6 * CPU_MASK_LIMIT + 1 };

/* Writes numbers in their order, as in "4-7,0,2". Returns the length. */
static int format_list(char list[LIST_BYTES], const uint16_t *numbers, int count)
{
    int length = 0;

    list[0] = '\0';
    for (int first = 0, last = 0; first < count; first = ++last) {
        while (last + 1 < count && numbers[last + 1] == numbers[last] + 1)
            last++;
        length += sprintf(list + length, "%s%d", first > 0 ? "," : "", numbers[first]);
        if (last > first)
            length += sprintf(list + length, "-%d", numbers[last]);
    }
    return length;
}

static int format_mask(char list[LIST_BYTES], const struct cpu_mask *mask)
{
    uint16_t cpus[CPU_MASK_LIMIT];
    int count = cpu_mask_count(mask);

    for (int i = 0; i < count; i++)
        cpus[i] = (uint16_t)cpu_mask_next(mask, i > 0 ? cpus[i - 1] + 1 : 0);
    return format_list(list, cpus, count);
}

static const char *plural(int count)
{
    return count == 1 ? "" : "s";
}

/* Kinds can split a place in two, so count the different ones and not the runs. */
static int count_places(const struct topology *machine, int level)
{
    struct cpu_mask seen = {0};

    for (int i = 0; i < machine->count; i++) {
        if (machine->cpus[i].place[level] >= 0)
            cpu_mask_add(&seen, machine->cpus[i].place[level]);
    }
    return cpu_mask_count(&seen);
}

/* One row: the CPUs of one kind that share all down to an L3 cache. Returns how many. */
static int print_domain(const struct topology_cpu *cpus, int count)
{
    char list[LIST_BYTES];
    struct cpu_mask members = {0};

    count = topology_kind_run(cpus, count);
    for (int level = 0; level <= TOPOLOGY_L3; level++) {
        count = topology_run(cpus, count, level);
        if (cpus->place[level] < 0)
            printf("%-9s", "-");
        else
            printf("%-9d", cpus->place[level]);
    }
    for (int i = 0; i < count; i++)
        cpu_mask_add(&members, cpus[i].number);
    format_mask(list, &members);
    printf("%-9d%-9d%s\n", cpus->kind, topology_runs(cpus, count, TOPOLOGY_CORE), list);
    return count;
}

static void print_domains(const struct topology *machine)
{
    if (machine->count > 0)
        printf("\npackage  node     L3       kind     cores    CPUs\n");
    for (int at = 0; at < machine->count;)
        at += print_domain(machine->cpus + at, machine->count - at);
}

static void print_summary(const struct report *report)
{
    const struct plan *plan = &report->plan;
    int quota = report->request.quota;
    int cpus = cpu_mask_count(&plan->mask);
    char list[LIST_BYTES];

    printf("Topology  ");
    for (int level = 0; level < TOPOLOGY_LEVELS; level++) {
        int places = count_places(&report->machine, level);
        if (places > 0)
            printf("%d %s%s, ", places, level_nouns[level], plural(places));
    }
    if (report->machine.count > 0)
        printf("%d CPU%s\n", report->machine.count, plural(report->machine.count));
    else
        printf("unknown\n");

    format_mask(list, &plan->mask);
    printf("Mask      %s (%d CPU%s)\n", list, cpus, plural(cpus));
    if (quota > 0)
        printf("Quota     %.10g CPU%s\n", quota / 1000.0, quota == 1000 ? "" : "s");
    else
        printf("Quota     none\n");
    printf("Workers   %d: %s\n", plan->workers, reasons[plan->reason]);
    printf("Pinning   %s\n", bindings[plan->binding]);
}

static int format_share(char list[LIST_BYTES], const struct plan *plan, int worker)
{
    struct cpu_mask share;

    plan_share(plan, worker, &share);
    return format_mask(list, &share);
}

static void print_workers(const struct plan *plan)
{
    char list[LIST_BYTES];
    int width = 7;

    for (int worker = 0; worker < plan->workers; worker++) {
        int length = format_share(list, plan, worker);
        width = length > width ? length : width;
    }
    printf("\nworker   %-*s  steal order\n", width, "CPUs");
    for (int worker = 0; worker < plan->workers; worker++) {
        format_share(list, plan, worker);
        printf("%-9d%-*s  ", worker, width, list);
        format_list(list, steal_order_of(&plan->steal_order, worker), plan->workers - 1);
        puts(plan->workers > 1 ? list : "-");
    }
}

void print_table(const struct report *report)
{
    print_summary(report);
    print_domains(&report->machine);
    print_workers(&report->plan);
}
