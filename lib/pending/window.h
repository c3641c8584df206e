/* window.h: keeps the submitter of a graph of tiny tasks from running far ahead of them.
 *
 * Left alone it would fill the pool's capacity, and every task would have left the caches before it
 * ran. So once many members are unfinished, it naps for as long as they keep ending quickly. If a
 * nap sees none end, they are slow or stuck, and the window widens. So it does if no task is
 * queued, since the workers may then need what is still to come. No progress depends on this. */
#ifndef PENDING_WINDOW_H
#define PENDING_WINDOW_H

#include "pending/group_state.h"

void window_wait(weir_group *group);

/* Call before submitting a member that has dependencies, if the submit may wait. */
static inline void window_keep(weir_group *group)
{
    if (UNLIKELY(atomic_get(&group->wait_group.count, RELAXED) >
                 atomic_get(&group->window, RELAXED)))
        window_wait(group);
}

/* Call when such a member has ended, since a busy thread would otherwise keep that to itself. */
static inline void window_report(struct wait_group_batch *batch)
{
    if (batch->units >= STREAM_LENGTH)
        wait_group_flush(batch);
}

#endif
