/* admit.c: the order in which a spawn waits for a place and a permit. */
#include "pending/admit.h"

#include "pending/insider.h"
#include "pending/use_table.h"
#include "pending/window.h"

struct applicant {
    weir_task *task;
    weir_pool *pool;
    struct permit_cache *permit_cache;
    weir_group *limited_group; /* NULL without a limit or a rate */
    bool needs_place;          /* false too for a task that its dependencies will hold */
    struct patience patience;
};

static struct applicant applicant_of(weir_task *task, const weir_task_spec *spec, weir_pool *pool,
                                     struct permit_cache *permit_cache)
{
    weir_group *group = spec->group;
    bool has_limiter = group && group->has_limiter;
    weir_time deadline = spec->no_wait             ? 0
                         : spec->admit_timeout < 0 ? 1 /* long past, but still a timeout */
                         : spec->admit_timeout     ? deadline_after(spec->admit_timeout)
                                                   : WEIR_FOREVER;
    return (struct applicant){.task = task,
                              .pool = pool,
                              .permit_cache = permit_cache,
                              .limited_group = has_limiter ? group : NULL,
                              .needs_place = has_limiter,
                              .patience = {deadline, .scope = group ? group->scope : NULL}};
}

static int applicant_take_permit(struct applicant *applicant, const struct patience *patience)
{
    return admission_acquire(applicant->pool, applicant->permit_cache, &applicant->task->parentage,
                             patience);
}

static void applicant_return_permit(struct applicant *applicant)
{
    permits_give(&applicant->pool->permits, applicant->permit_cache);
    overdraft_refund(&applicant->task->parentage);
}

/* The place comes first, since a permit held while waiting for one starves other groups. But it is
 * not held while waiting for a permit: the tasks that have the permits may be waiting for it. */
static int applicant_wait(struct applicant *applicant)
{
    weir_group *group = applicant->limited_group;
    const struct patience *patience = &applicant->patience;
    if (!applicant->needs_place)
        return applicant_take_permit(applicant, patience);
    struct patience none = {.is_exempt = patience->is_exempt};
    int status = limiter_reserve(group, patience);
    if (status || (status = applicant_take_permit(applicant, &none)) == 0)
        return status;
    limiter_unreserve(group);
    if (status != -EAGAIN || (status = applicant_take_permit(applicant, patience)))
        return status;
    status = limiter_reserve(group, patience);
    if (status)
        applicant_return_permit(applicant);
    return status;
}

/* An insider goes above the backlog on its overdraft. Once that is used up it waits as others do,
 * but only where that cannot stop the group. -EAGAIN: it should try again. */
static int applicant_try_as_insider(struct applicant *applicant, struct ancestor *member)
{
    weir_group *group = applicant->limited_group;
    struct patience *patience = &applicant->patience;
    *patience = (struct patience){.scope = patience->scope, .goes_first = true};
    int status = applicant_wait(applicant);
    if (status != -EAGAIN)
        return status;
    status = overdraft_charge(applicant->pool, &applicant->task->parentage);
    if (status == -ENOMEM)
        return status;
    patience->deadline = WEIR_FOREVER;
    patience->is_insider = status && insider_begin_hold(group, member);
    patience->is_exempt = !patience->is_insider;
    status = applicant_wait(applicant);
    if (patience->is_insider)
        insider_end_hold(group, member);
    return status;
}

static int applicant_secure(struct applicant *applicant)
{
    const struct context *context = context_read();
    weir_group *group = applicant->limited_group;
    struct ancestor *member = NULL;
    if (group && (context->lineage & group->lineage) && lineage_find(context, group, &member))
        return -ENOMEM;
    /* A wait with a deadline cannot deadlock. */
    applicant->patience.goes_first = member != NULL;
    if (!member || applicant->patience.deadline != WEIR_FOREVER)
        return applicant_wait(applicant);
    int status;
    do
        status = applicant_try_as_insider(applicant, member);
    while (status == -EAGAIN);
    return status;
}

NOINLINE int task_admit_slowly(weir_task *task, const weir_task_spec *spec, weir_pool *pool,
                               struct permit_cache *permit_cache)
{
    struct applicant applicant = applicant_of(task, spec, pool, permit_cache);
    int status = applicant_secure(&applicant);
    if (status == 0 && applicant.needs_place)
        limiter_enter(spec->group, task);
    else if (status == 0)
        work_enqueue(pool, &task->work);
    return status;
}

/* ---- With dependencies ---- */

static bool handle_has_succeeded(weir_task *task)
{
    lock_acquire(&task->lock);
    bool has_succeeded = atomic_get(&task->has_ended, RELAXED) && task->status == 0;
    lock_release(&task->lock);
    return has_succeeded;
}

static bool dependencies_are_met(const weir_task_spec *spec)
{
    for (int index = 0; index < spec->after_count; index++) {
        if (!handle_has_succeeded(spec->after[index]))
            return false;
    }
    return use_table_allows(&spec->group->use_table, spec->uses, spec->use_count);
}

/* Returns 0, or -ENOMEM with nothing linked. */
static ALWAYS_INLINE int dependencies_link(const weir_task_spec *spec, struct linking *linking)
{
    if (spec->use_count > 0 &&
        use_table_add(&spec->group->use_table, linking, spec->uses, spec->use_count))
        return -ENOMEM;
    for (int index = 0; index < spec->after_count; index++)
        linking_follow_handle(linking, spec->after[index]);
    return 0;
}

static NOINLINE int dependent_admit_slowly(struct linking *linking, const weir_task_spec *spec,
                                           weir_pool *pool, struct permit_cache *permit_cache)
{
    struct applicant applicant = applicant_of(linking->node->task, spec, pool, permit_cache);
    applicant.needs_place = applicant.needs_place && dependencies_are_met(spec);
    int status = applicant_secure(&applicant);
    if (status)
        return status;
    status = dependencies_link(spec, linking);
    if (status == 0 && applicant.needs_place && linking_try_skip_hold(linking)) {
        limiter_enter(spec->group, applicant.task);
        return 0;
    }
    /* Another submitter may have taken one of its addresses while it waited for the place. */
    if (applicant.needs_place)
        limiter_unreserve(spec->group);
    if (status == 0)
        linking_end(linking);
    else
        applicant_return_permit(&applicant);
    return status;
}

int task_admit_dependent(weir_task *task, const weir_task_spec *spec, weir_pool *pool,
                         struct permit_cache *permit_cache)
{
    if (spec->group && !spec->no_wait && !spec->admit_timeout)
        window_keep(spec->group);
    struct linking linking;
    if (!linking_begin(&linking, task, spec, pool))
        return -ENOMEM;
    int status;
    if ((spec->group && spec->group->has_limiter) ||
        !permits_take_quickly(&pool->permits, permit_cache))
        status = dependent_admit_slowly(&linking, spec, pool, permit_cache);
    else if ((status = dependencies_link(spec, &linking)) == 0)
        linking_end(&linking);
    else
        permits_give(&pool->permits, permit_cache);
    if (status)
        node_release(linking.node);
    return status;
}
