/* freeze.c: freezes every thread of a pool, and those that start meanwhile. See wait/safepoint.h.
 */
#include "monitor/freeze.h"

static void scheduler_set_frozen(struct scheduler *scheduler, bool is_frozen)
{
    lock_acquire(&scheduler->threads.lock);
    scheduler->threads.is_frozen = is_frozen;
    for (struct pool_thread *thread = scheduler_newest_thread(scheduler); thread;
         thread = thread->older)
        (is_frozen ? safepoint_freeze : safepoint_thaw)(&thread->executor.safepoint,
                                                        ATTENTION_FROZEN);
    lock_release(&scheduler->threads.lock);
}

bool scheduler_freeze(struct scheduler *scheduler)
{
    lock_acquire(&scheduler->freeze_lock);
    scheduler_set_frozen(scheduler, true);
    safepoint_barrier();
    weir_time since = clock_now();
    for (struct pool_thread *thread = scheduler_newest_thread(scheduler); thread;
         thread = thread->older) {
        while (!safepoint_is_entered(&thread->executor.safepoint)) {
            weir_time age = clock_now() - since;
            if (age >= FREEZE_PATIENCE)
                return false;
            os_thread_sleep(nap_for_age(age, MONITOR_PERIOD));
        }
    }
    return true;
}

void scheduler_thaw(struct scheduler *scheduler)
{
    safepoint_barrier();
    scheduler_set_frozen(scheduler, false);
    lock_release(&scheduler->freeze_lock);
}
