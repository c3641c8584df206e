/* task_run.c: runs a task, and passes on its end. */
#include "task/task_run.h"

#include "base/trace.h"
#include "pending/limiter.h"
#include "pending/lineage.h"
#include "pending/node.h"
#include "pending/window.h"
#include "pool/entry.h"
#include "task/group.h"
#include "task/handle.h"
#include "workers/aside.h"

static ALWAYS_INLINE int task_call(weir_task *task, struct context *context, int refusal)
{
    if (LIKELY(!refusal)) {
        int status = task->work.fn(task->arg);
        FORBID_UNWINDING();
        return status;
    }
    if (task->discard) {
        /* It is cleanup, which may need to wait. */
        context->scope = NULL;
        task->discard(task->arg);
        FORBID_UNWINDING();
    }
    return scope_verdict(task->scope) ? -ECANCELED : refusal;
}

/* A refusal and a trace are both rare, so they share one branch. */
static COLD int task_call_rarely(weir_task *task, struct context *context, int refusal)
{
    struct span span;
    span_begin(&span, EVENT_TASK, task->name);
    int status = task_call(task, context, refusal);
    span_end(&span);
    return status;
}

/* For a member with no handle. True if its block is still in use: see limiter_send_follower(). */
static bool task_leave_place_last(weir_task *task, struct pool_thread *self)
{
    if (member_may_have_follower(task, self)) {
        limiter_send_follower(task, self);
        return true;
    }
    limiter_leave(task_group(task), self);
    block_free(task);
    return false;
}

/* Passes on its end, outside the safepoint. */
static ALWAYS_INLINE void task_end(weir_task *task, struct activity *activity,
                                   struct pool_thread *self, int status)
{
    weir_group *group = task_group(task);
    weir_pool *pool = pool_of_thread(self);
    struct task_node *node = task->node;
    task_free_arg(task);
    if (task->lineage & LINEAGE_OF_LIMITED_MEMBER)
        lineage_end(task, activity);
    /* Its successors come before later members, unless a joiner must first find the place free. */
    bool leaves_place_last = task->counts_against_limit && !task->has_handle;
    if (task->counts_against_limit && !leaves_place_last)
        limiter_leave(group, self);
    /* Its room is free, and the counts are right, before anyone learns that it has ended. */
    carry_count_completed(self);
    permits_give(&pool->permits, admission_permit_cache(pool, self));
    overdraft_note_end(task->parentage);
    overdraft_close(activity);
    struct job *job = executor_job(&self->executor);
    job->work = NULL;
    if (task->has_handle) {
        struct thread *thread = self->executor.thread;
        thread->before_wake = job->joiner ? NULL : aside_pass_worker;
        handle_complete(task, status);
        thread->before_wake = NULL;
    } else if (!leaves_place_last) {
        block_free(task);
    }
    if (node) {
        node_finish(node, status != 0);
        window_report(&self->executor.batch);
    }
    if (leaves_place_last && task_leave_place_last(task, self))
        return;
    if (group)
        wait_group_defer(&group->wait_group, &self->executor.batch);
}

void task_run(struct work *work, struct pool_thread *self, int refusal)
{
    weir_task *task = task_of_work(work);
    weir_group *group = task_group(task);
    weir_pool *pool = pool_of_thread(self);
    if (UNLIKELY(task->is_doomed || scope_verdict(task->scope))) {
        refusal = -ECANCELED;
        /* A discard runs on one of the pool's own threads, unless a guest finds it again for want
         * of one. */
        if (self->is_guest && task->discard && !task->was_handed_back) {
            task->was_handed_back = true;
            work_discard(pool, work);
            return;
        }
    }
    const struct job *joiner = executor_job(&self->executor)->joiner;
    if (joiner && UNLIKELY(job_priority(joiner) == WEIR_HIGH))
        atomic_set(&work->priority, WEIR_HIGH, RELAXED);
    struct activity activity = {.work = work};
    struct context context = {.scope = task->scope,
                              .pool = pool,
                              .fork_queue = &self->fork_queue,
                              .activity = &activity,
                              .calls = &pool->call,
                              .values = task->values,
                              .wait_hooks = &pool_wait_hook,
                              .lineage = task->lineage,
                              .shares_threads = work->shares_thread,
                              .depth = (uint16_t)(work->depth + 1)};

    if (task->node)
        node_note_start(task->node);
    (void)float_mode_set(thread_float_mode_for_task(self->executor.thread, work->float_mode));
    weir_forks_v1_.context = &context;
    executor_begin_job(&self->executor, (uintptr_t)work->fn, work_priority(work));
    int status = UNLIKELY(refusal | atomic_get(&trace.is_on, RELAXED))
                     ? task_call_rarely(task, &context, refusal)
                     : task_call(task, &context, 0);
    if (group && UNLIKELY(status || group->is_race)) {
        group_record(group, task, status);
        FORBID_UNWINDING();
    }
    safepoint_leave(&self->executor.safepoint);
    weir_forks_v1_.context = NULL;
    task_end(task, &activity, self, status);
}
