/* waiter.c: begins a wait, and gives up the thread until it has ended. */
#include "wait/waiter.h"

#include "base/context.h"
#include "base/trace.h"

#include "wait/token.h"

void waiter_init(struct waiter *waiter, enum wait_reason reason, const void *object)
{
    struct thread *thread = thread_self();
    struct executor *executor = thread ? thread->executor : NULL;
    atomic_set(&waiter->outcome, WAITER_UNCLAIMED, RELAXED);
    atomic_set(&waiter->resumed, false, RELAXED);
    waiter->watch.waiter = waiter;
    waiter->winner = NULL;
    waiter->thread = thread;
    waiter->fiber = executor && executor_can_wait(executor) ? executor->fibers.current : NULL;
    waiter->timer.place = TIMER_UNSET;
    waiter->scopes[0] = waiter->scopes[1] = NULL;
    waiter->descriptors = NULL;
    waiter->in_place = NULL;
    waiter->result = 0;
    waiter->is_parent = wait_has_trait(reason, WAIT_IS_JOIN) || reason == WAIT_CAPACITY;
    atomic_set(&waiter->wants_worker, false, RELAXED);
    waiter->gives_way = false;
    waiter->activity = context_read()->activity;
    waiter->reason = reason;
    waiter->load = wait_has_trait(reason, WAIT_ADDS_LOAD);
    waiter->partnership = 0;
    waiter->object = object;
    waiter->since = clock_coarse();
}

void waiter_init_cancellable(struct waiter *waiter, enum wait_reason reason, const void *object)
{
    waiter_init(waiter, reason, object);
    waiter->scopes[0] = context_read()->scope;
}

/* Returns whether a descriptor is ready, or polling failed. */
static bool waiter_poll(struct waiter *waiter, weir_time deadline)
{
    struct pollfd *fds = waiter->descriptors;
    size_t count = waiter->descriptor_count;
    if (!waiter->scopes[0] && waiter->reason == WAIT_DESCRIPTOR)
        return poll_until(fds + 1, count - 1, deadline) != 0;
    struct parker *parker = waiter->thread ? &waiter->thread->parker : NULL;
    bool borrows = parker && parker->read_end < 0;
    if (!parker || (borrows && parker_open(parker) != 0)) {
        weir_time slice = deadline_after(UNWAKEABLE_NAP);
        return poll_until(fds + 1, count - 1, MINIMUM(deadline, slice)) != 0;
    }
    int ready = parker_poll(parker, fds, count, deadline);
    if (borrows)
        parker_close(parker);
    return ready != 0;
}

/* A lock or a channel may have more threads than there are CPUs, so a wait for one also yields: at
 * once if the last spin failed, or else after a moment. */
static void waiter_spin(struct waiter *waiter)
{
    struct spin spin = spin_begin(&waiter->thread->spinner);
    bool yields = wait_has_trait(waiter->reason, WAIT_ADDS_LOAD) && spin_may_yield(&spin);
    while (!atomic_get(&waiter->resumed, RELAXED) && spin_continues(&spin)) {
        if (yields && (spin.spinner->failures || rough_elapsed(spin.start, spin.now, LOOK_TIME))) {
            os_thread_yield();
            spin_note_yield(&spin);
        }
    }
    (void)spin_end(&spin, atomic_get(&waiter->resumed, RELAXED));
}

static NOINLINE void waiter_block(struct waiter *waiter, weir_time deadline)
{
    if (waiter->thread && wait_has_trait(waiter->reason, WAIT_IS_OFTEN_BRIEF))
        waiter_spin(waiter);
    /* Acquire: pairs with waiter_resume(). */
    for (tokens_deliver(); !atomic_get(&waiter->resumed, ACQUIRE); tokens_deliver()) {
        if (deadline_has_passed(deadline)) {
            if (FAULT_POINT(timeout_wins, waiter_claim(waiter, -ETIMEDOUT)))
                return;
            deadline = WEIR_FOREVER;
        } else if (!waiter->descriptors) {
            thread_park(waiter->thread, deadline);
        } else if (waiter_poll(waiter, deadline)) {
            if (waiter_claim(waiter, 0))
                return;
            waiter->descriptors = NULL;
        }
    }
}

void waiter_tell_hooks_before(const struct waiter *waiter, const struct context *context)
{
    for (const struct wait_hook *hook = context->wait_hooks; hook; hook = hook->outer)
        hook->before(hook, context, waiter);
}

void waiter_tell_hooks_after(const struct waiter *waiter, const struct context *context)
{
    for (const struct wait_hook *hook = context->wait_hooks; hook; hook = hook->outer) {
        if (hook->after)
            hook->after(hook, context, waiter);
    }
}

/* Gives up the thread, and through the hooks whatever the calling code holds that others could use.
 */
static ALWAYS_INLINE void waiter_stand_aside(struct waiter *waiter, weir_time deadline)
{
    const struct context *context = context_read();
    struct pause pause;
    bool is_traced = trace_is_on();
    waiter_tell_hooks_before(waiter, context);
    if (UNLIKELY(is_traced))
        pause_begin(&pause);
    if (waiter->fiber)
        executor_suspend(current_thread->executor, waiter, deadline);
    else
        waiter_block(waiter, deadline);
    if (UNLIKELY(is_traced))
        pause_end(&pause, waiter->reason);
    waiter_tell_hooks_after(waiter, context);
}

static bool waiter_is_cancelled(struct waiter *waiter)
{
    return scope_verdict(waiter->scopes[0]) || scope_verdict(waiter->scopes[1]);
}

/* Threads that wait under one scope would fight for its lock. So a thread that meets a scope twice
 * running gives it a child of its own, and watches that. Returns it, or NULL. */
static struct scope *waiter_local_scope(struct waiter *waiter)
{
    struct scope *scope = waiter->scopes[0];
    if (!waiter->fiber || !scope || !wait_has_trait(waiter->reason, WAIT_ADDS_LOAD))
        return NULL;
    struct executor *executor = waiter->thread->executor;
    if (!executor->local_scope || executor->local_scope->parent != scope) {
        bool is_repeated = executor->last_scope == scope;
        executor->last_scope = scope;
        /* Brief waits under two scopes would otherwise keep replacing it. */
        if (!is_repeated || (executor->local_scope_users > 0 &&
                             wait_has_trait(waiter->reason, WAIT_IS_OFTEN_BRIEF)))
            return NULL;
        executor_drop_local_scope(executor);
        executor->local_scope = scope_create(scope, 0, NULL);
    }
    executor->local_scope_users += executor->local_scope != NULL;
    return executor->local_scope;
}

static ALWAYS_INLINE int waiter_park_watching(struct waiter *waiter, weir_time deadline)
{
    struct scope *local = waiter_local_scope(waiter);
    struct scope *watched[2] = {local ? local : waiter->scopes[0], waiter->scopes[1]};
    struct watch watches[2];
    uint64_t marks = 0;
    for (int i = 0; i < 2; i++) {
        struct scope *scope = waiter->scopes[i];
        if (scope) {
            scope_watch(watched[i], &watches[i], waiter);
            deadline = MINIMUM(deadline, scope->deadline);
            marks |= scope->under_token ? token_marks_above(scope) : 0;
        }
    }
    bool listens = marks && waiter->thread;
    if (listens) {
        waiter->thread->token_listeners++;
        (void)atomic_or(&waiter->thread->token_marks, marks, SEQ_CST);
    }
    if (!FAULT_POINT(recheck_cancel, waiter_is_cancelled(waiter)) ||
        !waiter_claim(waiter, -ECANCELED))
        waiter_stand_aside(waiter, deadline);
    if (listens && --waiter->thread->token_listeners == 0)
        atomic_set(&waiter->thread->token_marks, 0, RELAXED);
    for (int i = 0; i < 2; i++) {
        if (watched[i])
            scope_unwatch(watched[i], &watches[i]);
    }
    if (local && local == waiter->thread->executor->local_scope)
        waiter->thread->executor->local_scope_users--;
    else
        scope_release(local);
    int outcome = atomic_get(&waiter->outcome, RELAXED);
    return outcome == -ETIMEDOUT && waiter_is_cancelled(waiter) ? -ECANCELED : outcome;
}

int waiter_park(struct waiter *waiter, weir_time deadline)
{
    int saved_errno = errno, outcome;
    if (waiter->scopes[0] || waiter->scopes[1]) {
        outcome = waiter_park_watching(waiter, deadline);
    } else {
        waiter_stand_aside(waiter, deadline);
        outcome = atomic_get(&waiter->outcome, RELAXED);
    }
    errno = saved_errno;
    return outcome;
}

int waiter_park_listed(struct waiter *waiter, struct list *list, struct lock *lock,
                       weir_time deadline)
{
    lock_release(lock);
    int outcome = waiter_park(waiter, deadline);
    if (outcome) {
        lock_acquire(lock);
        watch_leave(list, &waiter->watch);
        lock_release(lock);
    }
    return outcome;
}

int waiter_park_in(struct waiter *waiter, struct list *list, struct lock *lock, weir_time deadline)
{
    watch_join(list, &waiter->watch, waiter);
    return waiter_park_listed(waiter, list, lock, deadline);
}

NOINLINE void waiter_yield_if_others_are_ready(struct executor *executor)
{
    weir_time now = clock_coarse();
    /* The clock costs a fifth of a quick call, so the more calls a tick has had, the more skip it.
     */
    executor->looks_in_tick = now == executor->last_cooperation ? executor->looks_in_tick + 1 : 0;
    executor->calls_to_skip = MINIMUM(executor->looks_in_tick, (unsigned)STREAM_LENGTH);
    if (executor->looks_in_tick > 0)
        return;
    executor->last_cooperation = now;
    int saved_errno = errno;
    safepoint_leave(&executor->safepoint);
    executor_attend(executor);
    safepoint_enter(&executor->safepoint);
    errno = saved_errno;
    struct waiter waiter;
    waiter_init(&waiter, WAIT_YIELD, NULL);
    if (waiter.fiber && (executor->thread->ready.first || executor->yielded.first))
        (void)waiter_park(&waiter, WEIR_FOREVER);
}
