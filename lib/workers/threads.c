/* threads.c: see threads.h. */
#include "workers/threads.h"

#include "platform/memory.h"

#include "workers/sharing.h"

/* Needs the lock. NULL if memory is short. */
static struct pool_thread *threads_add_record(struct scheduler *scheduler)
{
    struct threads *threads = &scheduler->threads;
    struct pool_thread *record = allocate_lines(sizeof *record);
    struct thread *thread = record ? thread_acquire() : NULL;
    if (!thread) {
        free(record);
        return NULL;
    }
    record->scheduler = scheduler;
    record->number = threads->records++;
    record->last_worker = record->number % scheduler->worker_count;
    record->executor.thread = record->fork_queue.owner = record->sleeper.thread = thread;
    record->executor.urgent = &scheduler->injectors[INJECTOR_HIGH];
    record->fork_queue.domain = &scheduler->forks;
    atomic_set(&record->fork_queue.is_transient, true, RELAXED);
    atomic_set(&record->sleeper.worker, NO_WORKER, RELAXED);
    atomic_set(&record->sleeper.home, NO_WORKER, RELAXED);
    atomic_set(&record->shared_index, NOT_SHARED, RELAXED);
    safepoint_enter(&record->executor.safepoint);
    if (threads->is_frozen)
        safepoint_freeze(&record->executor.safepoint, ATTENTION_FROZEN);
    record->older = atomic_get(&threads->newest, RELAXED);
    /* Release: pairs with scheduler_newest_thread(). */
    atomic_set(&threads->newest, record, RELEASE);
    return record;
}

static bool pool_thread_map_stacks(struct pool_thread *record)
{
    return fibers_init(&record->executor.fibers, record->scheduler->options->stack_size,
                       record->scheduler->threads.run_on_fiber);
}

static int pool_thread_start(struct pool_thread *record)
{
    int status = os_thread_start(&record->os_thread, record->scheduler->options->stack_size,
                                 record->scheduler->threads.run_thread, record);
    record->is_joinable = status == 0;
    if (status == 0)
        (void)atomic_add(&record->scheduler->threads.alive, 1, RELAXED);
    return status;
}

bool threads_prepare(struct scheduler *scheduler)
{
    for (int index = 0; index < scheduler->worker_count; index++) {
        struct pool_thread *record = threads_add_record(scheduler);
        if (!record || !pool_thread_map_stacks(record))
            return false;
        atomic_set(&scheduler->forks.worker_queues[index], &record->fork_queue, RELAXED);
        idle_add_thread(&scheduler->idle, &record->sleeper, index);
    }
    return true;
}

int threads_start_first(struct scheduler *scheduler)
{
    int status = 0;
    /* Under the lock, so that the bound counts them all before any of them asks for a spare. */
    lock_acquire(&scheduler->threads.lock);
    for (int index = 0; status == 0 && index < scheduler->worker_count; index++) {
        struct pool_thread *record = CONTAINER_OF(domain_worker_queue(&scheduler->forks, index),
                                                  struct pool_thread, fork_queue);
        status = pool_thread_start(record);
        if (status == 0 && !scheduler_has_spare_threads(scheduler) && !scheduler->options->on_start)
            sharing_enrol(record, index);
    }
    lock_release(&scheduler->threads.lock);
    return status;
}

static bool threads_may_grow(struct scheduler *scheduler)
{
    struct threads *threads = &scheduler->threads;
    return atomic_get(&threads->alive, RELAXED) < threads->most &&
           !atomic_get(&threads->is_refused, RELAXED) &&
           !atomic_get(&scheduler->is_stopping, RELAXED);
}

/* Needs the lock. Returns the thread reserved, or NULL. */
static struct pool_thread *threads_start_spare(struct scheduler *scheduler)
{
    struct threads *threads = &scheduler->threads;
    if (!threads->vacant && !(threads->vacant = threads_add_record(scheduler)))
        return NULL;
    struct pool_thread *record = threads->vacant;
    sleeper_reserve(&record->sleeper);
    if (pool_thread_map_stacks(record) && pool_thread_start(record) == 0) {
        threads->vacant = record->next;
        return record;
    }
    sleeper_deliver(&record->sleeper, NULL);
    fibers_destroy(&record->executor.fibers);
    return NULL;
}

static void threads_join_ended(struct scheduler *scheduler)
{
    struct threads *threads = &scheduler->threads;
    if (!atomic_get(&threads->has_ended, RELAXED))
        return;
    lock_acquire(&threads->lock);
    /* From then on threads_join_all() joins them, without the lock. */
    bool is_stopping = atomic_get(&scheduler->is_stopping, RELAXED);
    for (struct pool_thread **place = &threads->ended, *record;
         !is_stopping && (record = *place);) {
        if (!os_thread_try_join(&record->os_thread)) {
            place = &record->next;
            continue;
        }
        *place = record->next;
        record->is_joinable = false;
        record->next = threads->vacant;
        threads->vacant = record;
        (void)atomic_sub(&threads->alive, 1, RELAXED);
    }
    atomic_set(&threads->has_ended, threads->ended != NULL, RELAXED);
    lock_release(&threads->lock);
}

struct pool_thread *threads_reserve_free(struct scheduler *scheduler)
{
    struct threads *threads = &scheduler->threads;
    struct pool_thread *thread = pool_thread_of_sleeper(idle_reserve_free(&scheduler->idle));
    if (thread || !scheduler_has_spare_threads(scheduler))
        return thread;
    /* A thread counts against the bound until it is joined, and the monitor may be late. */
    if (!threads_may_grow(scheduler))
        threads_join_ended(scheduler);
    if (!threads_may_grow(scheduler))
        return NULL;
    lock_acquire(&threads->lock);
    if (threads_may_grow(scheduler) && !(thread = threads_start_spare(scheduler)))
        atomic_set(&threads->is_refused, true, RELAXED);
    lock_release(&threads->lock);
    if (thread)
        idle_add_thread(&scheduler->idle, &thread->sleeper, NO_WORKER);
    return thread;
}

void threads_note_end(struct pool_thread *self)
{
    struct threads *threads = &self->scheduler->threads;
    lock_acquire(&threads->lock);
    self->next = threads->ended;
    threads->ended = self;
    atomic_set(&threads->has_ended, true, SEQ_CST);
    lock_release(&threads->lock);
    idle_alert_monitor(&self->scheduler->idle);
}

void threads_reap(struct scheduler *scheduler)
{
    struct threads *threads = &scheduler->threads;
    if (atomic_get(&threads->is_refused, RELAXED))
        atomic_set(&threads->is_refused, false, RELAXED);
    threads_join_ended(scheduler);
}

void threads_join_all(struct scheduler *scheduler)
{
    /* Whoever takes the lock after this sees that the scheduler is stopping, and starts no thread.
     */
    lock_acquire(&scheduler->threads.lock);
    struct pool_thread *newest = scheduler_newest_thread(scheduler);
    lock_release(&scheduler->threads.lock);
    for (struct pool_thread *record = newest; record; record = record->older)
        thread_unpark(record->executor.thread);
    for (struct pool_thread *record = newest; record; record = record->older) {
        if (record->is_joinable)
            os_thread_join(&record->os_thread);
    }
}

void threads_destroy(struct scheduler *scheduler)
{
    for (struct pool_thread *record = scheduler_newest_thread(scheduler), *older; record;
         record = older) {
        older = record->older;
        fibers_destroy(&record->executor.fibers);
        thread_release(record->executor.thread);
        free(record);
    }
}
