/* placement.c: plans a pool for this machine, and holds its threads to the plan. */
#include "hardware/placement.h"

#include "hardware/host.h"
#include "hardware/openmp.h"
#include "hardware/plan.h"
#include "hardware/quota.h"
#include "platform/atomic.h"
#include "platform/vitals.h"

#include <stdlib.h>
#include <time.h>

struct placement {
    struct plan plan;
    bool mask_is_known;      /* if not, it is only a count, and must not be applied */
    bool creator_was_bound;  /* to fewer CPUs than the plan's mask, which its threads inherit */
    ATOMIC(int) watcher;     /* its id in the kernel, or 0 */
    struct cpu_mask watched; /* as the watcher last saw it */
};

/* What pins the calling thread. Its mask is the one that the thread had before. */
static _Thread_local const struct placement *placement_of_thread;

static bool placement_creator_mask(struct cpu_mask *mask)
{
    if (placement_of_thread)
        *mask = placement_of_thread->plan.mask;
    else if (cpu_mask_of_thread(mask))
        openmp_widen_mask(mask);
    else
        return false;
    return true;
}

/* Differs between pools, and between containers whose processes have the same id. */
static unsigned placement_rotation(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return (unsigned)(((uint64_t)now.tv_nsec * 0x9E3779B97F4A7C15u) >> 32);
}

static int placement_plan(struct placement *placement, struct plan_request *request)
{
    const struct topology *machine = NULL;

    /* Looking for OpenMP reads the names of libraries, which hwloc frees as it unloads its plugins.
     * The loader's own lock orders the two, but a thread sanitizer cannot see that one. */
    host_lock();
    placement->mask_is_known = placement_creator_mask(&request->mask);
    request->has_openmp = openmp_is_loaded();
    host_unlock();
    placement->creator_was_bound = cpu_mask_of(0, &placement->watched) &&
                                   !cpu_mask_equals(&placement->watched, &request->mask);
    placement->watched = request->mask;
    atomic_set(&placement->watcher, 0, RELAXED);
    request->blind = !placement->mask_is_known || !host_is_readable(&request->mask);
    int status = plan_needs_topology(request) ? host_topology(&machine) : 0;
    return status != 0 ? status : plan_make(&placement->plan, request, machine);
}

static int placement_create_with(struct placement **placement, struct settings settings)
{
    struct plan_request request = {.settings = settings, .rotation = placement_rotation()};

    request.quota = quota_read("");
    if (request.quota < 0)
        return request.quota;

    struct placement *made = malloc(sizeof *made);
    if (!made)
        return -ENOMEM;
    int status = placement_plan(made, &request);
    if (status == 0)
        *placement = made;
    else
        free(made);
    return status;
}

int placement_create(struct placement **placement, int workers, weir_pinning pinning)
{
    struct settings settings;
    int status = settings_resolve(&settings, workers, pinning);

    return status != 0 ? status : placement_create_with(placement, settings);
}

int placement_create_default(struct placement **placement)
{
    return placement_create_with(placement, settings_or_defaults());
}

void placement_destroy(struct placement *placement)
{
    if (!placement)
        return;
    if (placement_of_thread == placement)
        placement_of_thread = NULL;
    plan_free(&placement->plan);
    free(placement);
}

int placement_workers(const struct placement *placement)
{
    return placement->plan.workers;
}

int placement_cpus(const struct placement *placement)
{
    return placement->plan.cpus;
}

static void placement_apply(const struct placement *placement, int os_id, int worker)
{
    struct cpu_mask share = placement->plan.mask, allowed;
    int watcher = atomic_get(&placement->watcher, RELAXED);

    if (worker >= 0)
        plan_share(&placement->plan, worker, &share);
    if (watcher && cpu_mask_of(watcher, &allowed))
        cpu_mask_confine(&share, &allowed);
    cpu_mask_apply_to(os_id, &share);
}

/* An unpinned worker gets the whole mask: it may have inherited another pool's narrow share. */
void placement_bind(const struct placement *placement, int worker)
{
    if (!placement->mask_is_known)
        return;
    placement_apply(placement, 0, worker);
    placement_of_thread = plan_is_pinned(&placement->plan) ? placement : NULL;
}

void placement_move(const struct placement *placement, int os_id, int worker)
{
    if (plan_is_pinned(&placement->plan))
        placement_apply(placement, os_id, worker);
}

void placement_watch_mask(struct placement *placement)
{
    if (placement->creator_was_bound)
        placement_unbind(placement);
    atomic_set(&placement->watcher, vitals_own_id(), RELAXED);
}

void placement_unwatch_mask(struct placement *placement)
{
    atomic_set(&placement->watcher, 0, RELAXED);
}

bool placement_mask_has_changed(struct placement *placement)
{
    struct cpu_mask mask;

    if (!cpu_mask_of(0, &mask) || cpu_mask_equals(&mask, &placement->watched))
        return false;
    placement->watched = mask;
    return true;
}

int placement_workers_allowed(const struct placement *placement)
{
    const struct plan *plan = &placement->plan;

    if (plan->reason == PLAN_BY_OPTION || plan->reason == PLAN_BY_ENVIRONMENT)
        return plan->workers;
    int cpus = plan_usable_cpus(&placement->watched, quota_read(""));
    return MINIMUM(cpus, plan->workers);
}

void placement_unbind(const struct placement *placement)
{
    if (placement->mask_is_known)
        placement_apply(placement, 0, -1);
    placement_of_thread = NULL;
}

const uint16_t *placement_steal_order(const struct placement *placement, int worker)
{
    return steal_order_of(&placement->plan.steal_order, worker);
}

int placement_nearest_worker(const struct placement *placement)
{
    int cpu = sched_getcpu();

    return cpu >= 0 && cpu < placement->plan.owner_count ? placement->plan.owners[cpu] : -1;
}

void placement_before_fork(void)
{
    host_lock();
}

void placement_after_fork(void)
{
    host_unlock();
}
