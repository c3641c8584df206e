/* task_run.c: runs a task, and passes on its end. */
#include "task/task_run.h"

#include "base/trace.h"
#include "pending/limiter.h"
#include "pending/lineage.h"
#include "pending/node.h"
#include "pending/window.h"
#include "pool/credit.h"
#include "pool/entry.h"
#include "task/group.h"
#include "task/handle.h"

static ALWAYS_INLINE int task_call(weir_task *task, struct context *context, int refusal)
{
    if (LIKELY(!refusal && !scope_verdict(task->scope))) {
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

/* A refusal, a failed dependency and a trace are all rare, so they share one branch. */
static COLD int task_call_rarely(weir_task *task, struct context *context, int refusal)
{
    struct span span;
    span_begin(&span, EVENT_TASK, task->name);
    int status = task_call(task, context, task->is_doomed ? -ECANCELED : refusal);
    span_end(&span);
    return status;
}

void task_run(struct work *work, struct pool_thread *self, int refusal)
{
    weir_task *task = task_of_work(work);
    weir_group *group = task_group(task);
    weir_pool *pool = pool_of_thread(self);
    struct activity activity = {
        .priority = (weir_priority)task->work.priority, .work = work, .scope = task->scope};
    struct context context = {.scope = task->scope,
                              .pool = pool,
                              .fork_queue = &self->fork_queue,
                              .activity = &activity,
                              .calls = &pool->call,
                              .values = task->values,
                              .wait_hooks = work->lender ? &borrower_wait_hook : &pool_wait_hook,
                              .lineage = task->lineage};

    struct task_node *node = task->node;
    if (node)
        node_prefetch_successors(node);
    (void)float_mode_set(thread_float_mode_for_task(self->executor.thread, task->float_mode));
    weir_forks_v1_.context = &context;
    executor_begin_job(&self->executor, (uintptr_t)work->fn, activity.priority);
    int status = UNLIKELY(refusal | task->is_doomed | atomic_get(&trace.is_on, RELAXED))
                     ? task_call_rarely(task, &context, refusal)
                     : task_call(task, &context, 0);
    if (group && UNLIKELY(status || group->is_race)) {
        group_record(group, task, status);
        FORBID_UNWINDING();
    }
    safepoint_leave(&self->executor.safepoint);
    weir_forks_v1_.context = NULL;

    task_free_arg(task);
    if (task->lineage & LINEAGE_OF_LIMITED_MEMBER)
        lineage_end(task, &activity);
    if (task->counts_against_limit)
        limiter_leave(group);
    /* Its room is free, and the counts are right, before anyone learns that it has ended. */
    carry_count_completed(self);
    permits_give(&pool->permits, admission_permit_cache(pool, self));
    struct credit *credit = activity_credit(&activity);
    if (UNLIKELY(credit || work->lender) && credit_end(credit, work->lender))
        (void)atomic_add(&pool->stall_detector.passers_by, 1, RELAXED);
    if (task->has_handle)
        handle_complete(task, status);
    else
        block_free(task);
    if (node) {
        node_finish(node, status != 0);
        window_report(&self->executor.batch);
    }
    if (group)
        wait_group_defer(&group->wait_group, &self->executor.batch);
}
