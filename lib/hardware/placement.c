/* placement.c: plans a pool for this machine, and holds its threads to the plan. */
#include "hardware/placement.h"

#include "hardware/host.h"
#include "hardware/openmp.h"
#include "hardware/plan.h"
#include "hardware/quota.h"
#include "hardware/service.h"
#include "platform/atomic.h"
#include "platform/system.h"
#include "platform/vitals.h"

#include <stdlib.h>
#include <time.h>
#include <unistd.h>

struct placement {
    struct plan plan;
    bool may_set_masks;     /* not if the mask is only a count, or asking might be fatal */
    bool creator_was_bound; /* to other CPUs than the plan's mask, which its threads inherit */
    ATOMIC(int) watcher;    /* its id in the kernel, or 0 */
    ATOMIC(int) active;
    struct cpu_mask watched; /* as the watcher last saw it */
    struct quota_memo quota;
};

/* What pins the calling thread. It knows the mask that the thread would have otherwise. */
static _Thread_local const struct placement *placement_of_thread;

/* The CPUs that the pool may use now. */
static void placement_present_mask(const struct placement *placement, struct cpu_mask *mask)
{
    int watcher = atomic_get(&placement->watcher, RELAXED);

    if (!watcher || !cpu_mask_of(watcher, mask))
        *mask = placement->plan.mask;
}

/* False if the mask is only a count. */
static bool placement_creator_mask(struct cpu_mask *mask)
{
    if (placement_of_thread)
        placement_present_mask(placement_of_thread, mask);
    else if (cpu_mask_of_thread(mask))
        openmp_widen_mask(mask);
    else
        return false;
    return true;
}

/* The default pool serves the whole program, whichever thread happens to be the first to use it. */
static bool placement_program_mask(struct cpu_mask *mask)
{
    if (!cpu_mask_of(getpid(), mask))
        return placement_creator_mask(mask);
    openmp_widen_mask(mask);
    return true;
}

/* Differs between pools, and between containers whose processes have the same id. */
static unsigned placement_rotation(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return (unsigned)(((uint64_t)now.tv_nsec * 0x9E3779B97F4A7C15u) >> 32);
}

static int placement_plan(struct placement *placement, struct plan_request *request,
                          bool is_for_program)
{
    const struct topology *machine = NULL;
    bool mask_is_known =
        (is_for_program ? placement_program_mask : placement_creator_mask)(&request->mask);

    placement->creator_was_bound = cpu_mask_of(0, &placement->watched) &&
                                   !cpu_mask_equals(&placement->watched, &request->mask);
    placement->watched = request->mask;
    atomic_set(&placement->active, INT_MAX, RELAXED);
    request->blind = !mask_is_known || !host_is_readable(&request->mask);
    int status = plan_needs_topology(request) ? host_topology(&machine) : 0;
    if (status == 0)
        status = plan_make(&placement->plan, request, machine);
    /* A filter that has let the creator be pinned will let the threads go. */
    placement->may_set_masks =
        mask_is_known &&
        (!request->is_filtered || plan_is_pinned(&placement->plan) || placement_of_thread);
    return status;
}

static COLD int placement_create_with(struct placement **placement, struct settings settings,
                                      bool is_for_program)
{
    struct plan_request request = {.settings = settings,
                                   .quota = quota_read(""),
                                   .has_openmp = openmp_is_loaded(),
                                   .is_filtered = service_is_filtered(),
                                   .rotation = placement_rotation()};

    if (request.quota < 0)
        return request.quota;

    struct placement *made = calloc(1, sizeof *made);
    if (!made)
        return -ENOMEM;
    int status = placement_plan(made, &request, is_for_program);
    if (status == 0)
        *placement = made;
    else
        free(made);
    return status;
}

COLD int placement_create(struct placement **placement, int workers, weir_pinning pinning)
{
    struct settings settings;
    int status = settings_resolve(&settings, workers, pinning);

    return status != 0 ? status : placement_create_with(placement, settings, false);
}

COLD int placement_create_default(struct placement **placement)
{
    return placement_create_with(placement, settings_or_defaults(), true);
}

void placement_destroy(struct placement *placement)
{
    if (!placement)
        return;
    if (placement_of_thread == placement)
        placement_of_thread = NULL;
    plan_free(&placement->plan);
    quota_forget(&placement->quota);
    free(placement);
}

int placement_workers(const struct placement *placement)
{
    return placement->plan.workers;
}

bool placement_has_chosen_workers(const struct placement *placement)
{
    return placement->plan.reason == PLAN_BY_OPTION ||
           placement->plan.reason == PLAN_BY_ENVIRONMENT;
}

void placement_set_active(struct placement *placement, int active)
{
    atomic_set(&placement->active, active, RELAXED);
}

int placement_cpus(const struct placement *placement)
{
    return placement->plan.cpus;
}

/* Shares cover only the mask that they were dealt from, so none holds once that has grown. */
static void placement_apply(const struct placement *placement, int os_id, int worker)
{
    const struct plan *plan = &placement->plan;
    struct cpu_mask share, allowed;
    int active = atomic_get(&placement->active, RELAXED);

    placement_present_mask(placement, &allowed);
    share = allowed;
    bool has_share = worker >= 0 && worker < active;
    if ((has_share || (worker != PIN_TO_ALL && active < plan->workers)) && plan_is_pinned(plan) &&
        cpu_mask_is_within(&allowed, &plan->mask)) {
        if (has_share)
            plan_share(plan, worker, &share);
        else
            plan_shares_below(plan, active, &share);
        cpu_mask_confine(&share, &allowed);
    }
    cpu_mask_apply_to(os_id, &share);
}

/* An unpinned worker gets the whole mask: it may have inherited another pool's narrow share. */
void placement_bind(const struct placement *placement, int worker)
{
    if (!placement->may_set_masks)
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

COLD bool placement_mask_has_changed(struct placement *placement)
{
    struct cpu_mask mask;

    if (!cpu_mask_of(0, &mask) || cpu_mask_equals(&mask, &placement->watched))
        return false;
    placement->watched = mask;
    return true;
}

COLD int placement_workers_allowed(struct placement *placement)
{
    const struct plan *plan = &placement->plan;

    if (placement_has_chosen_workers(placement))
        return plan->workers;
    int cpus = plan_usable_cpus(&placement->watched, quota_follow("", &placement->quota));
    return MINIMUM(cpus, plan->workers);
}

void placement_unbind(const struct placement *placement)
{
    if (placement->may_set_masks)
        placement_apply(placement, 0, PIN_TO_ALL);
    placement_of_thread = NULL;
}

const uint16_t *placement_steal_order(const struct placement *placement, int worker)
{
    return steal_order_of(&placement->plan.steal_order, worker);
}

int placement_nearest_worker(const struct placement *placement)
{
    int cpu = system_current_cpu();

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
