/* plan.c: decides how many workers a pool has and where each runs. */
#include "hardware/plan.h"

#include "hardware/shares.h"
#include "platform/compiler.h"

#include <stdlib.h>
#include <string.h>

int plan_usable_cpus(const struct cpu_mask *mask, int quota)
{
    int cpus = cpu_mask_count(mask), whole = (quota - 1) / 1000 + 1;

    return quota > 0 && whole < cpus ? whole : cpus;
}

/* `cores` is 0 unless they bound the count. */
static int plan_count(const struct plan_request *request, int cores, enum plan_reason *reason)
{
    const struct settings *settings = &request->settings;
    int workers = plan_usable_cpus(&request->mask, request->quota);

    if (settings->workers > 0) {
        *reason = settings->workers_from_environment ? PLAN_BY_ENVIRONMENT : PLAN_BY_OPTION;
        return settings->workers;
    }
    *reason = workers < cpu_mask_count(&request->mask) ? PLAN_BY_QUOTA : PLAN_BY_MASK;
    if (cores > 0 && cores < workers) {
        *reason = PLAN_BY_CORES;
        workers = cores;
    }
    if (workers > WEIR_MAX_WORKERS) {
        *reason = PLAN_BY_LIMIT;
        workers = WEIR_MAX_WORKERS;
    }
    return workers;
}

/* The binding, unless the topology turns out not to cover the mask. */
static enum plan_binding plan_wanted_binding(const struct plan_request *request)
{
    enum plan_reason reason;
    bool to_cores = request->settings.pinning == WEIR_PIN_CORES;
    bool is_insisted_on = to_cores || request->settings.insists_on_pins;
    int cpus = cpu_mask_count(&request->mask);
    int workers = plan_count(request, 0, &reason);

    if (request->settings.pinning == WEIR_PIN_OFF)
        return PLAN_UNPINNED_BY_REQUEST;
    if (cpus == 1 || (workers == 1 && !to_cores))
        return PLAN_UNPINNED_ALONE;
    if (workers > cpus && !to_cores)
        return PLAN_UNPINNED_CROWDED;
    if (request->has_openmp && !is_insisted_on)
        return PLAN_UNPINNED_OPENMP;
    if (request->is_filtered && !is_insisted_on)
        return PLAN_UNPINNED_FILTERED;
    if (request->blind)
        return PLAN_UNPINNED_BLIND;
    return to_cores ? PLAN_PINNED_TO_CORES : PLAN_PINNED_TO_SHARES;
}

/* Two workers on two CPUs get one each, however the two are related. */
COLD bool plan_needs_topology(const struct plan_request *request)
{
    enum plan_binding binding = plan_wanted_binding(request);

    return binding == PLAN_PINNED_TO_CORES ||
           (binding == PLAN_PINNED_TO_SHARES && cpu_mask_count(&request->mask) > 2);
}

bool plan_is_pinned(const struct plan *plan)
{
    return plan->binding == PLAN_PINNED_TO_SHARES || plan->binding == PLAN_PINNED_TO_CORES;
}

/* Of the fastest cores of the share that starts at CPU `first`, the one that `rotation` picks. */
static int plan_pick_core(const struct plan *plan, int first, unsigned rotation)
{
    const struct topology_cpu *cpus = plan->topology.cpus + first;
    int count = 1;
    int at = 0;

    while (first + count < plan->topology.count && cpus[count].kind == cpus[0].kind &&
           plan->owners[cpus[count].number] == plan->owners[cpus[0].number])
        count++;
    for (rotation %= (unsigned)topology_runs(cpus, count, TOPOLOGY_CORE); rotation > 0; rotation--)
        at += topology_run(cpus + at, count - at, TOPOLOGY_CORE);
    return first + at;
}

/* Workers past the first `shares` go round the same homes again. */
static void plan_find_homes(struct plan *plan, int shares, unsigned rotation)
{
    const struct topology_cpu *cpus = plan->topology.cpus;

    /* Shares start in the order of their workers. */
    for (int at = 0, worker = 0; worker < shares; at++) {
        if (plan->owners[cpus[at].number] == worker)
            plan->homes[worker++] = cpus[plan_pick_core(plan, at, rotation)];
    }
    for (int worker = shares; worker < plan->workers; worker++)
        plan->homes[worker] = plan->homes[worker - shares];
}

static int plan_deal(struct plan *plan, int shares, unsigned rotation)
{
    for (int i = 0; i < plan->topology.count; i++) {
        if (plan->topology.cpus[i].number >= plan->owner_count)
            plan->owner_count = plan->topology.cpus[i].number + 1;
    }
    plan->homes = calloc((size_t)plan->workers, sizeof *plan->homes);
    plan->owners = calloc((size_t)plan->owner_count, sizeof *plan->owners);
    if (!plan->homes || !plan->owners)
        return -ENOMEM;

    memset(plan->owners, -1, (size_t)plan->owner_count * sizeof *plan->owners);
    shares_deal(&plan->topology, shares, plan->owners);
    plan_find_homes(plan, shares, rotation);
    return 0;
}

static int plan_fill(struct plan *plan, const struct plan_request *request,
                     const struct topology *machine)
{
    int cores = 0;

    if (plan_is_pinned(plan)) {
        int status = plan_needs_topology(request)
                         ? topology_within(&plan->topology, machine, &request->mask)
                         : topology_flat(&plan->topology, &request->mask);
        if (status != 0)
            return status;
        if (plan->topology.count == 0)
            plan->binding = PLAN_UNPINNED_BLIND;
    }
    if (plan->binding == PLAN_PINNED_TO_CORES)
        cores = topology_runs(plan->topology.cpus, plan->topology.count, TOPOLOGY_CORE);
    plan->workers = plan_count(request, cores, &plan->reason);

    if (plan_is_pinned(plan)) {
        int shares = cores > 0 && cores < plan->workers ? cores : plan->workers;
        if (plan_deal(plan, shares, cores > 0 ? request->rotation : 0) != 0)
            return -ENOMEM;
    }
    /* A table by distance is quadratic, so let the machine's size bound it. */
    if (plan->workers <= plan->topology.count)
        return steal_order_by_distance(&plan->steal_order, plan->workers, plan->homes);
    return steal_order_ring(&plan->steal_order, plan->workers);
}

COLD int plan_make(struct plan *plan, const struct plan_request *request,
                   const struct topology *machine)
{
    *plan = (struct plan){
        .cpus = plan_usable_cpus(&request->mask, request->quota),
        .binding = plan_wanted_binding(request),
        .mask = request->mask,
    };
    int status = plan_fill(plan, request, machine);
    if (status != 0)
        plan_free(plan);
    return status;
}

void plan_free(struct plan *plan)
{
    topology_free(&plan->topology);
    free(plan->homes);
    free(plan->owners);
    free(plan->steal_order.victims);
}

static bool plan_gives(const struct plan *plan, int worker, const struct topology_cpu *cpu)
{
    if (plan->binding == PLAN_PINNED_TO_CORES)
        return cpu->place[TOPOLOGY_CORE] == plan->homes[worker].place[TOPOLOGY_CORE];
    return plan->owners[cpu->number] == worker;
}

static void plan_shares_of(const struct plan *plan, int first, int end, struct cpu_mask *shares)
{
    *shares = plan_is_pinned(plan) ? (struct cpu_mask){0} : plan->mask;
    for (int worker = first; worker < end; worker++) {
        for (int i = 0; i < plan->topology.count; i++) {
            if (plan_gives(plan, worker, &plan->topology.cpus[i]))
                cpu_mask_add(shares, plan->topology.cpus[i].number);
        }
    }
}

void plan_share(const struct plan *plan, int worker, struct cpu_mask *share)
{
    plan_shares_of(plan, worker, worker + 1, share);
}

void plan_shares_below(const struct plan *plan, int workers, struct cpu_mask *shares)
{
    plan_shares_of(plan, 0, workers, shares);
}
