/* triage_due.c: see triage_due.h. */
#include "pool/triage_due.h"

void triage_by(weir_pool *pool, weir_time time)
{
    atomic_fence(); /* pairs with the fence in triage_forget() */
    weir_time due = atomic_get(&pool->triage.due, RELAXED);
    while (time < due && !atomic_cas(&pool->triage.due, &due, time, SEQ_CST))
        continue;
    if (time < due)
        idle_alert_monitor(&pool->scheduler);
}

void triage_note_unqueued(weir_pool *pool)
{
    atomic_fence(); /* pairs with the fence in triage_forget() */
    if (LIKELY(atomic_get(&pool->triage.may_have_unqueued, RELAXED)))
        return;
    atomic_set(&pool->triage.may_have_unqueued, true, SEQ_CST);
    idle_alert_monitor(&pool->scheduler);
}
