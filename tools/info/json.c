/* json.c: prints a report as JSON. It holds no text of the user's, so nothing needs escaping. */
#include "info.h"

static const char *const reason_names[] = {
    [PLAN_BY_OPTION] = "option", [PLAN_BY_ENVIRONMENT] = "environment",
    [PLAN_BY_MASK] = "mask",     [PLAN_BY_CORES] = "cores",
    [PLAN_BY_QUOTA] = "quota",   [PLAN_BY_LIMIT] = "limit",
};

static const char *const binding_names[] = {
    [PLAN_PINNED_TO_SHARES] = "shares",    [PLAN_PINNED_TO_CORES] = "cores",
    [PLAN_UNPINNED_BY_REQUEST] = "off",    [PLAN_UNPINNED_ALONE] = "alone",
    [PLAN_UNPINNED_CROWDED] = "crowded",   [PLAN_UNPINNED_OPENMP] = "openmp",
    [PLAN_UNPINNED_FILTERED] = "filtered", [PLAN_UNPINNED_BLIND] = "no_topology",
};

static const char *const level_names[TOPOLOGY_LEVELS] = {
    [TOPOLOGY_PACKAGE] = "package", [TOPOLOGY_NODE] = "node", [TOPOLOGY_L3] = "l3",
    [TOPOLOGY_L2] = "l2",           [TOPOLOGY_CORE] = "core",
};

static void print_mask(const struct cpu_mask *mask)
{
    int count = cpu_mask_count(mask);

    putchar('[');
    for (int i = 0, cpu = -1; i < count; i++) {
        cpu = cpu_mask_next(mask, cpu + 1);
        printf("%s%d", i > 0 ? ", " : "", cpu);
    }
    putchar(']');
}

static void print_cpu(const struct topology_cpu *cpu)
{
    printf("{\"cpu\": %d, \"kind\": %d", cpu->number, cpu->kind);
    for (int level = 0; level < TOPOLOGY_LEVELS; level++) {
        if (cpu->place[level] < 0)
            printf(", \"%s\": null", level_names[level]);
        else
            printf(", \"%s\": %d", level_names[level], cpu->place[level]);
    }
    putchar('}');
}

static void print_worker(const struct plan *plan, int worker)
{
    const uint16_t *victims = steal_order_of(&plan->steal_order, worker);
    struct cpu_mask share;

    plan_share(plan, worker, &share);
    printf("{\"cpus\": ");
    print_mask(&share);
    printf(", \"steal_order\": [");
    for (int i = 0; i < plan->workers - 1; i++)
        printf("%s%d", i > 0 ? ", " : "", victims[i]);
    printf("]}");
}

void print_json(const struct report *report)
{
    const struct plan *plan = &report->plan;

    printf("{\n  \"version\": \"%s\",\n  \"topology\": [", WEIR_VERSION);
    for (int i = 0; i < report->machine.count; i++) {
        printf("%s\n    ", i > 0 ? "," : "");
        print_cpu(&report->machine.cpus[i]);
    }
    printf("\n  ],\n  \"mask\": ");
    print_mask(&plan->mask);
    if (report->request.quota > 0)
        printf(",\n  \"quota\": %.10g,\n", report->request.quota / 1000.0);
    else
        printf(",\n  \"quota\": null,\n");
    printf("  \"worker_count\": %d,\n", plan->workers);
    printf("  \"reason\": \"%s\",\n", reason_names[plan->reason]);
    printf("  \"pinned\": %s,\n", plan_is_pinned(plan) ? "true" : "false");
    printf("  \"pinning\": \"%s\",\n", binding_names[plan->binding]);
    printf("  \"workers\": [");
    for (int worker = 0; worker < plan->workers; worker++) {
        printf("%s\n    ", worker > 0 ? "," : "");
        print_worker(plan, worker);
    }
    printf("\n  ]\n}\n");
}
