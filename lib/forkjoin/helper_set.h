/* helper_set.h: runs one function in several lanes at once: first on the caller, then on free
 * workers.
 *
 * While below its limit, a helper set keeps one offer on a fork queue, and the lane that takes it
 * makes the next. So lanes beyond the worker count start only as earlier ones suspend. */
#ifndef FORKJOIN_HELPER_SET_H
#define FORKJOIN_HELPER_SET_H

#include "forkjoin/fork_queue.h"

struct helper_set {
    struct offer offer;
    weir_job join;
    void (*lane)(struct helper_set *helper_set, int index);
    struct lock lock;
    int limit, enough, started;
    int helpers; /* lanes in progress on other threads, and the offer while it is out */
    bool is_closed, is_joining;
    bool is_alone; /* for lane 0 */
    struct fork_queue *offered_on;
};

/* What spares waking a worker in vain. If it proves wrong, the watcher takes the offer. */
struct forecast {
    weir_time ripe_at; /* if not 0, lane 0 will probably end the work alone before then */
    int enough;        /* if not 0, a lane after this many would probably not help */
};

/* Call during a visit. Returns when every lane that started has returned. No lane starts after one
 * has returned, so each must go on while there is work to share. */
void helper_set_run(struct helper_set *helper_set, int limit,
                    void (*lane)(struct helper_set *helper_set, int index),
                    struct forecast forecast);
/* For lane 0: true if no other lane has started, and now none will. */
bool helper_set_dismiss(struct helper_set *helper_set);
/* For a lane whose offer was deferred, when the work waits, or will outlive `ripe_at`. */
void helper_set_hurry(void);

#endif
