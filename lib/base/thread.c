/* thread.c: the list of every thread record. */
#include "base/thread.h"

#include "platform/memory.h"
#include "platform/os_thread.h"

__thread struct thread *current_thread WEIR_TLS_MODEL_;
uint16_t process_generation;

static ATOMIC(struct thread *) all_threads;
static ATOMIC(struct thread *) cancel_listeners;
/* These two keep the start of each of thousands of threads from searching the whole list. */
static ATOMIC(long) free_records;
static ATOMIC(struct thread *) last_reused;

struct thread *thread_newest(void)
{
    /* Acquire: pairs with the push in thread_acquire(). */
    return atomic_get(&all_threads, SEQ_CST);
}

static struct thread *thread_reuse_from(struct thread *thread)
{
    for (; thread && atomic_get(&free_records, RELAXED) > 0; thread = thread->next) {
        /* Acquire: pairs with thread_release(). */
        if (!atomic_get(&thread->in_use, RELAXED) && !atomic_swap(&thread->in_use, true, ACQUIRE)) {
            (void)atomic_sub(&free_records, 1, RELAXED);
            /* Release: pairs with thread_acquire(), passing on what thread_newest() acquired. */
            atomic_set(&last_reused, thread, RELEASE);
            return thread;
        }
    }
    return NULL;
}

struct thread *thread_acquire(void)
{
    /* Acquire: pairs with thread_reuse_from(). */
    struct thread *thread = thread_reuse_from(atomic_get(&last_reused, ACQUIRE));
    if (thread || (thread = thread_reuse_from(thread_newest())))
        return thread;
    thread = allocate_lines(sizeof *thread);
    if (!thread)
        return NULL;
    parker_init(&thread->parker);
    atomic_set(&thread->in_use, true, RELAXED);
    thread->next = thread_newest();
    /* Release: pairs with thread_newest(). */
    while (!atomic_cas(&all_threads, &thread->next, thread, SEQ_CST))
        continue;
    return thread;
}

void thread_clear(struct thread *thread)
{
    block_cache_clear(&thread->blocks);
    parker_close(&thread->parker);
    thread_listen_for_cancels(thread, false);
    thread->spinner = (struct spinner){0};
    thread->os_id = 0;
    thread->stack = (struct stack_bounds){0};
    thread->runs_blocking_calls = thread->keeps_float_mode = false;
}

COLD void thread_release(struct thread *thread)
{
    if (thread == current_thread)
        current_thread = NULL;
    thread_clear(thread);
    /* Release: pairs with thread_acquire(). */
    atomic_set(&thread->in_use, false, RELEASE);
    (void)atomic_add(&free_records, 1, RELAXED);
}

static void thread_farewell(void *thread)
{
    thread_release(thread);
}

COLD struct thread *thread_adopt_caller(void)
{
    int saved_errno = errno;
    struct thread *thread = thread_acquire();
    if (thread && !os_thread_at_exit(thread_farewell, thread)) {
        thread_release(thread);
        thread = NULL;
    }
    errno = saved_errno;
    return current_thread = thread;
}

void thread_unpark(struct thread *thread)
{
    if (thread)
        parker_unpark(&thread->parker);
}

/* A listener sets its flag and then reads the count of cancellations. A canceller does the reverse.
 */
void thread_listen_for_cancels(struct thread *thread, bool listens)
{
    if (listens && !thread->has_listened) {
        thread->has_listened = true;
        thread->next_listener = atomic_get(&cancel_listeners, SEQ_CST);
        /* Release: pairs with threads_wake_cancel_listeners(). */
        while (!atomic_cas(&cancel_listeners, &thread->next_listener, thread, SEQ_CST))
            continue;
    }
    if (listens != atomic_get(&thread->listens_for_cancels, RELAXED))
        atomic_set(&thread->listens_for_cancels, listens, SEQ_CST);
}

void threads_wake_cancel_listeners(void)
{
    /* Acquire: pairs with thread_listen_for_cancels(). */
    for (struct thread *thread = atomic_get(&cancel_listeners, SEQ_CST); thread;
         thread = thread->next_listener) {
        if (atomic_get(&thread->listens_for_cancels, SEQ_CST) &&
            atomic_swap(&thread->listens_for_cancels, false, SEQ_CST))
            parker_unpark(&thread->parker);
    }
}

void threads_wake_token_listeners(uint64_t mark)
{
    for (struct thread *thread = thread_newest(); thread; thread = thread->next) {
        if ((atomic_get(&thread->token_marks, SEQ_CST) & mark) == mark)
            parker_unpark(&thread->parker);
    }
}

bool threads_spawn_into(const weir_pool *pool)
{
    struct thread *thread = thread_newest();
    /* Acquire: pairs with pool_spawn_end(). */
    while (thread && atomic_get(&thread->spawns_into, ACQUIRE) != pool)
        thread = thread->next;
    return thread != NULL;
}

void threads_after_fork_in_child(void)
{
    process_generation++;
    /* The other records stay in use for ever: their threads may have been changing them. */
    for (struct thread *thread = thread_newest(); thread; thread = thread->next) {
        thread->token_listeners = 0;
        atomic_set(&thread->token_marks, 0, RELAXED);
        atomic_set(&thread->spawns_into, NULL, RELAXED);
        atomic_set(&thread->parker.writers, 0, RELAXED);
        thread->os_id = 0;
        thread->last_scratch = 0;
    }
    /* The parent would share the descriptor, and its wake-ups. */
    if (current_thread)
        parker_close(&current_thread->parker);
}
