/* process.c: what weir keeps once for the whole process: the default pool, and its fork handlers.
 */
#include "base/farewell.h"
#include "base/ration.h"
#include "base/trace.h"
#include "platform/loader.h"
#include "pool/overdraft.h"
#include "wait/common_poller.h"
#include "wait/token.h"

static struct lock default_pool_lock;
static ATOMIC(weir_pool *) default_pool;

static COLD void before_fork(void)
{
    placement_before_fork();
    slabs_before_fork();
}

static COLD void after_fork_in_parent(void)
{
    slabs_after_fork();
    placement_after_fork();
}

static COLD void after_fork_in_child(void)
{
    futex_after_fork();
    loader_after_fork_in_child();
    after_fork_in_parent();
    threads_after_fork_in_child();
    farewells_after_fork_in_child();
    ration_after_fork_in_child();
    common_poller_after_fork_in_child();
    overdrafts_after_fork_in_child();
    trace_after_fork_in_child();
    scopes_after_fork_in_child();
    scope_adopt_after_fork(context_read());
    atomic_set(&default_pool_lock.state, LOCK_FREE, RELAXED);
    atomic_set(&default_pool, NULL, RELAXED);
    atomic_set(&undelivered_tokens, NULL, RELAXED);
    struct pool_thread *thread = current_pool_thread();
    if (thread && !thread->is_guest) {
        const weir_pool *pool = pool_of_thread(thread);
        placement_unbind(pool->scheduler.placement);
        if (pool->options.block_signals)
            os_thread_set_signal_mask(&pool->creator_signals);
    }
    /* A wait would give the thread's worker to a new one, which would run the parent's tasks. */
    if (thread)
        current_thread->executor = NULL;
}

int process_prepare(void)
{
    static struct lock lock;
    static ATOMIC(bool) is_prepared;
    /* Acquire: pairs with the release below. */
    if (LIKELY(atomic_get(&is_prepared, ACQUIRE)))
        return 0;
    lock_acquire(&lock);
    int error = atomic_get(&is_prepared, RELAXED)
                    ? 0
                    : pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
    atomic_set(&is_prepared, error == 0, RELEASE);
    lock_release(&lock);
    return -error;
}

/* Handlers that are added while another thread forks miss that fork, so add them at load time. The
 * first to be added takes its locks last, so the program's own may still wait for weir's work. */
__attribute__((constructor(101))) static void process_prepare_early(void)
{
    (void)process_prepare();
}

static COLD int default_pool_create(weir_pool **pool)
{
    struct placement *placement = NULL;
    int status = process_prepare();
    /* Outside the lock: this may wait for a plugin's constructor, which may need the pool. */
    if (status == 0)
        status = placement_create_default(&placement);
    if (status)
        return status;
    lock_acquire(&default_pool_lock);
    *pool = atomic_get(&default_pool, RELAXED);
    status = *pool ? 0 : pool_create(pool, NULL, &placement);
    /* Release: pairs with pool_get_default(). */
    atomic_set(&default_pool, *pool, RELEASE);
    lock_release(&default_pool_lock);
    placement_destroy(placement);
    return status;
}

int pool_get_default(weir_pool **pool)
{
    /* Acquire: pairs with default_pool_create(). */
    *pool = atomic_get(&default_pool, ACQUIRE);
    return LIKELY(*pool) ? 0 : default_pool_create(pool);
}
