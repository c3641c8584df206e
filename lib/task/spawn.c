/* spawn.c: the three ways to make a task. */
#include "pool/credit.h"
#include "task/group.h"
#include "wait/scope.h"

#include <string.h>

static ALWAYS_INLINE int spec_resolve_pool(const weir_task_spec *spec, weir_pool **pool)
{
    weir_group *group = spec->group;
    *pool = spec->pool;
    if (!group)
        return pool_resolve(pool);
    if (group->generation != process_generation)
        return -ESTALE;
    if (spec->pool && spec->pool != group->options.pool)
        return -EINVAL;
    *pool = group->options.pool;
    return UNLIKELY(scope_verdict(group->scope)) ? group_check_open(group) : 0;
}

static void task_abandon(weir_task *task)
{
    task_free_arg(task);
    lineage_end(task, NULL);
    task_free(task);
}

static bool task_add_handle(weir_task *task)
{
    task->has_handle = true;
    task->has_ended = task->is_joined = false;
    if (DEBUG_BUILD)
        task->has_joiner = false;
    atomic_set(&task->lock.state, LOCK_FREE, RELAXED);
    task->visitors = 0;
    task->generation = process_generation;
    task->waiters = task->watches = (struct list){0};
    task->scope = scope_create(task->scope, 0, NULL);
    return task->scope != NULL;
}

static bool task_copy_arg(weir_task *task, size_t size)
{
    void *copy = block_allocate_sized(size);
    if (!copy)
        return false;
    task->arg = memcpy(copy, task->arg, size);
    task->arg_class = (signed char)block_class_for(size);
    return true;
}

static ALWAYS_INLINE weir_task *task_create(const weir_task_spec *spec, bool has_handle,
                                            const struct context *context)
{
    weir_group *group = spec->group;
    weir_task *task = has_handle ? block_allocate_sized(sizeof *task) : block_allocate();
    if (UNLIKELY(!task))
        return NULL;
    task->work.run = task_run;
    task->work.wait_group = group ? &group->wait_group : NULL;
    task->work.lender = NULL;
    task->fn = spec->fn;
    task->arg = spec->arg;
    task->discard = spec->discard;
    task->scope = group ? group->scope : context->scope;
    task->name = spec->name;
    task->lineage = context->lineage | (group ? group->lineage : 0);
    task->ancestors = NULL;
    task->values = NULL;
    task->float_mode = float_mode_get();
    task->priority = (signed char)spec->priority;
    task->arg_class = ARG_IS_BORROWED;
    task->has_handle = task->is_pending = task->counts_against_limit = false;
    if ((has_handle && !task_add_handle(task)) ||
        ((context->lineage & LINEAGE_OF_LIMITED_MEMBER) && lineage_inherit(task, context)) ||
        (UNLIKELY(context->values) && !(task->values = bindings_copy(context->values))) ||
        (spec->arg_size && !task_copy_arg(task, spec->arg_size))) {
        task_abandon(task);
        return NULL;
    }
    return task;
}

/* The place comes first, since a permit held while waiting for one starves other groups. But it is
 * not held while waiting for a permit: the tasks that have the permits may be waiting for it. */
static int task_secure_place_and_permit(weir_task *task, weir_group *group,
                                        struct permit_cache *permit_cache,
                                        const struct patience *patience)
{
    weir_pool *pool = group->options.pool;
    struct patience none = {.is_exempt = patience->is_exempt};
    int status = limiter_reserve(group, patience);
    if (status || (status = admission_acquire(pool, permit_cache, &task->work, &none)) == 0)
        return status;
    limiter_unreserve(group);
    if (status != -EAGAIN ||
        (status = admission_acquire(pool, permit_cache, &task->work, patience)))
        return status;
    status = limiter_reserve(group, patience);
    if (status) {
        permits_give(&pool->permits, permit_cache);
        if (task->work.lender)
            (void)credit_end(NULL, task->work.lender);
    }
    return status;
}

/* An insider waits as others do, but only for as long as that cannot stop the group. */
static int task_secure_as_insider(weir_task *task, weir_group *group, struct ancestor *member,
                                  struct permit_cache *permit_cache, struct patience *patience)
{
    if (insider_begin_hold(group, member)) {
        int status;
        patience->will_retry = true;
        do {
            patience->deadline = deadline_after(STALL_CHECK_PERIOD);
            status = task_secure_place_and_permit(task, group, permit_cache, patience);
        } while (status == -ETIMEDOUT && !insider_must_enter(group));
        insider_end_hold(group, member);
        if (status != -ETIMEDOUT)
            return status;
    }
    patience->is_exempt = true;
    return task_secure_place_and_permit(task, group, permit_cache, patience);
}

static int task_secure_as_member(weir_task *task, weir_group *group,
                                 struct permit_cache *permit_cache, struct patience *patience)
{
    const struct context *context = context_read();
    struct ancestor *member = NULL;
    if ((context->lineage & group->lineage) && lineage_find(context, group, &member))
        return -ENOMEM;
    patience->is_insider = member != NULL;
    /* A wait with a deadline cannot deadlock. */
    return member && patience->deadline == WEIR_FOREVER
               ? task_secure_as_insider(task, group, member, permit_cache, patience)
               : task_secure_place_and_permit(task, group, permit_cache, patience);
}

static NOINLINE int task_admit_slowly(weir_task *task, const weir_task_spec *spec, weir_pool *pool,
                                      struct permit_cache *permit_cache)
{
    weir_group *group = spec->group;
    struct patience patience = {
        .deadline = spec->admit_timeout ? deadline_after(spec->admit_timeout) : WEIR_FOREVER,
        .scope = group ? group->scope : NULL};
    if (spec->no_wait)
        patience.deadline = 0;
    else if (spec->admit_timeout < 0)
        patience.deadline = 1; /* long past, but still a timeout */

    bool has_limiter = group && group->has_limiter;
    int status = has_limiter ? task_secure_as_member(task, group, permit_cache, &patience)
                             : admission_acquire(pool, permit_cache, &task->work, &patience);
    if (status == 0 && has_limiter)
        limiter_enter(group, task);
    else if (status == 0)
        work_enqueue(pool, &task->work, spec->priority);
    return status;
}

/* Queues the task if that needs no waiting, and jumps no queue. */
static ALWAYS_INLINE bool task_admit_quickly(weir_task *task, const weir_task_spec *spec,
                                             weir_pool *pool, struct permit_cache *permit_cache)
{
    if (UNLIKELY(!permits_take_quickly(&pool->permits, permit_cache)))
        return false;
    if (!spec->group || !spec->group->has_limiter) {
        work_enqueue(pool, &task->work, spec->priority);
    } else if (UNLIKELY(!limiter_try_enter(spec->group, task))) {
        permits_give(&pool->permits, permit_cache);
        return false;
    }
    return true;
}

static COLD void task_refuse(weir_task *task, int status)
{
    weir_group *group = task_group(task);
    task_abandon(task);
    if (group && status == -ECANCELED)
        (void)group_check_open(group);
    if (group)
        wait_group_subtract(&group->wait_group, 1);
}

static ALWAYS_INLINE int task_submit(const weir_task_spec *spec, weir_task **handle)
{
    weir_pool *pool;
    int status = spec_resolve_pool(spec, &pool);
    if (UNLIKELY(status))
        return status;
    weir_task *task = task_create(spec, handle != NULL, context_read());
    if (UNLIKELY(!task))
        return -ENOMEM;
    if (handle)
        *handle = task;

    struct worker *worker = pool_current_worker(pool);
    struct permit_cache *permit_cache = admission_permit_cache(pool, worker);
    struct thread *marked = worker ? NULL : pool_spawn_begin(pool);
    /* Counted while it waits for room, so that the group outlives the wait. */
    if (spec->group)
        wait_group_add(&spec->group->wait_group, worker ? &worker->executor.batch : NULL);
    if (UNLIKELY(!task_admit_quickly(task, spec, pool, permit_cache))) {
        /* A copy, so that the quick path can keep the fields in registers. */
        weir_task_spec copy = *spec;
        status = task_admit_slowly(task, &copy, pool, permit_cache);
    }
    if (UNLIKELY(status)) {
        if (handle)
            *handle = NULL;
        task_refuse(task, status);
    }
    if (!worker)
        pool_spawn_end(pool, marked);
    return status;
}

int weir_submit(const weir_task_spec *spec, weir_task **task)
{
    if (task)
        *task = NULL;
    if (!spec || !spec->fn || (!spec->group && !task) || (spec->arg_size && !spec->arg) ||
        spec->arg_size > WEIR_MAX_ARG_SIZE || spec->priority < WEIR_LOW ||
        spec->priority > WEIR_HIGH)
        return -EINVAL;
    return task_submit(spec, task);
}

int weir_spawn(weir_pool *pool, weir_fn *fn, void *arg, weir_task **task)
{
    if (task)
        *task = NULL;
    if (!fn || !task)
        return -EINVAL;
    return task_submit(&(weir_task_spec){.fn = fn, .arg = arg, .pool = pool}, task);
}

int weir_group_spawn(weir_group *group, weir_fn *fn, void *arg)
{
    if (!fn || !group)
        return -EINVAL;
    return task_submit(&(weir_task_spec){.fn = fn, .arg = arg, .group = group}, NULL);
}
