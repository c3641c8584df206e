/* spawn.c: the three ways to make a task. */
#include "base/room.h"
#include "pending/admit.h"
#include "pending/lineage.h"
#include "pending/node.h"
#include "pool/triage_due.h"
#include "task/group.h"
#include "task/handle.h"
#include "task/spec.h"
#include "task/task_run.h"
#include "task/triage.h"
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
    overdraft_refund(&task->parentage);
    task_free(task);
}

static bool task_add_handle(weir_task *task, weir_pool *pool)
{
    task->pool = pool;
    task->successors = NULL;
    task->has_handle = true;
    task->is_joined = false;
    atomic_set(&task->has_ended, false, RELAXED);
    triage_prepare(pool);
    if (DEBUG_BUILD)
        task->has_joiner = false;
    atomic_set(&task->lock.state, LOCK_FREE, RELAXED);
    task->users = 0;
    atomic_set(&task->waits_above, 0, RELAXED);
    task->generation = process_generation;
    task->waiters = (struct list){0};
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

static ALWAYS_INLINE weir_task *task_create(const weir_task_spec *spec, weir_pool *pool,
                                            bool has_handle, size_t arg_size,
                                            const struct context *context)
{
    weir_group *group = spec->group;
    weir_task *task = has_handle ? block_allocate_sized(sizeof *task) : block_allocate();
    if (UNLIKELY(!task))
        return NULL;
    task->work.run = task_run;
    task->work.wait_group = group ? &group->wait_group : NULL;
    atomic_set(&task->work.position, POSITION_NONE, RELAXED);
    task->work.order = 0;
    task->work.depth = context->depth;
    task->work.shares_thread =
        FAULT_POINT(shares, spec->share_threads) || (group && group->options.share_threads);
    task->parentage.word = (uintptr_t)context->activity;
    task->work.fn = spec->fn;
    task->arg = spec->arg;
    task->discard = spec->discard;
    task->scope = group ? group->scope : context->scope;
    task->name = spec->name;
    task->lineage = context->lineage | (group ? group->lineage : 0);
    task->ancestors = NULL;
    task->node = NULL;
    task->values = NULL;
    task->work.float_mode = float_mode_get();
    task->own_priority = (signed char)spec->priority;
    atomic_set(&task->work.priority, task->own_priority, RELAXED);
    task->arg_class = ARG_IS_BORROWED;
    task->has_handle = task->is_pending = task->counts_against_limit = task->is_doomed = false;
    task->was_handed_back = false;
    if ((has_handle && !task_add_handle(task, pool)) ||
        ((context->lineage & LINEAGE_OF_LIMITED_MEMBER) && lineage_inherit(task, context)) ||
        (UNLIKELY(FAULT_POINT(task_values, context->values)) &&
         !(task->values = bindings_copy(context->values))) ||
        (arg_size && !task_copy_arg(task, arg_size))) {
        task_abandon(task);
        return NULL;
    }
    return task;
}

/* Queues the task if that needs no waiting, and jumps no queue. */
static ALWAYS_INLINE bool task_admit_quickly(weir_task *task, const weir_task_spec *spec,
                                             weir_pool *pool, struct permit_cache *permit_cache)
{
    if (UNLIKELY(!permits_take_quickly(&pool->permits, permit_cache)))
        return false;
    if (!spec->group || !spec->group->has_limiter) {
        work_enqueue(pool, &task->work);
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

/* The task may have ended by now, and its group with it. */
static ALWAYS_INLINE void task_note_submitted(weir_pool *pool, bool may_be_unqueued,
                                              unsigned cancels_before, weir_time cancelled_by)
{
    if (may_be_unqueued)
        triage_note_unqueued(pool);
    if (UNLIKELY(cancels_so_far() != cancels_before))
        triage_by(pool, 0);
    else if (UNLIKELY(cancelled_by != WEIR_FOREVER))
        triage_by(pool, cancelled_by);
}

static ALWAYS_INLINE int task_submit(const weir_task_spec *spec, weir_task **handle,
                                     bool is_dependent)
{
    weir_pool *pool;
    unsigned cancels = cancels_so_far();
    int status = spec_resolve_pool(spec, &pool);
    if (UNLIKELY(status))
        return status;
    size_t arg_size = is_dependent && node_holds_arg(spec->arg_size) ? 0 : spec->arg_size;
    weir_task *task = task_create(spec, pool, handle != NULL, arg_size, context_read());
    if (UNLIKELY(!task))
        return -ENOMEM;
    if (handle)
        *handle = task;

    struct pool_thread *self = pool_current_thread(pool);
    struct permit_cache *permit_cache = admission_permit_cache(pool, self);
    struct thread *marked = self ? NULL : pool_spawn_begin(pool);
    /* Counted while it waits for room, so that the group outlives the wait. */
    if (spec->group)
        wait_group_add(&spec->group->wait_group, self ? &self->executor.batch : NULL);
    bool is_limited = spec->group && spec->group->has_limiter;
    if (is_limited)
        task->work.order = limiter_next_order(&spec->group->limiter, is_dependent);
    else if (handle && self)
        task->work.order = self->spawns + 1; /* its moves between queues would lose its age */
    if (self)
        self->spawns++;
    /* A member's group has just been asked. */
    weir_time cancelled_by = !spec->group && scope_verdict(task->scope) ? 0 : task->scope->deadline;
    if (is_dependent) {
        status = task_admit_dependent(task, spec, pool, permit_cache);
    } else if (UNLIKELY(!task_admit_quickly(task, spec, pool, permit_cache))) {
        /* A copy, so that the quick path can keep the fields in registers. */
        weir_task_spec copy = *spec;
        status = task_admit_slowly(task, &copy, pool, permit_cache);
    }
    if (UNLIKELY(status)) {
        if (handle)
            *handle = NULL;
        task_refuse(task, status);
    } else {
        task_note_submitted(pool, is_dependent || is_limited, cancels, cancelled_by);
    }
    if (!self)
        pool_spawn_end(pool, marked);
    return status;
}

static int spec_check_dependencies(const weir_task_spec *spec)
{
    if (!spec_list_is_valid(spec->after, spec->after_count) ||
        !spec_uses_are_valid(spec->uses, spec->use_count) || (spec->use_count && !spec->group))
        return -EINVAL;
    int status = 0;
    for (int index = 0; status == 0 && index < spec->after_count; index++)
        status = handle_check(spec->after[index]);
    return status;
}

/* `after` may lie where the new handle goes, as in a chain, so that is stored only at the end. */
static NOINLINE int task_submit_dependent(const weir_task_spec *spec, weir_task **handle)
{
    weir_task *task = NULL;
    int status = spec_check_dependencies(spec);
    if (status == 0)
        status = task_submit(spec, handle ? &task : NULL, true);
    if (handle)
        *handle = task;
    return status;
}

static ALWAYS_INLINE bool spec_is_valid(const weir_task_spec *spec, bool has_handle)
{
    return spec && spec->fn && (spec->group || has_handle) &&
           spec_arg_is_valid(spec->arg, spec->arg_size) && spec->priority >= WEIR_LOW &&
           spec->priority <= WEIR_HIGH && ROOM_IS_ZERO(spec);
}

int weir_submit(const weir_task_spec *spec, weir_task **task)
{
    bool is_valid = spec_is_valid(spec, task != NULL);
    if (is_valid && (spec->after_count | spec->use_count))
        return task_submit_dependent(spec, task);
    if (task)
        *task = NULL;
    return is_valid ? task_submit(spec, task, false) : -EINVAL;
}

int weir_spawn(weir_pool *pool, weir_fn *fn, void *arg, weir_task **task)
{
    if (task)
        *task = NULL;
    if (!fn || !task)
        return -EINVAL;
    return task_submit(&(weir_task_spec){.fn = fn, .arg = arg, .pool = pool}, task, false);
}

int weir_group_spawn(weir_group *group, weir_fn *fn, void *arg)
{
    if (!fn || !group)
        return -EINVAL;
    return task_submit(&(weir_task_spec){.fn = fn, .arg = arg, .group = group}, NULL, false);
}
