/* rescue.pml: include/weir/fork.h against lib/queue/fork_queue.c, whose names it keeps.
 *
 * The owner forks and reclaims in any order, for ever, with up to DEPTH jobs out. Thieves act only
 * under the lock, so one stands for any number. Each job must run once, with the argument of its
 * own fork; nobody may touch a reclaimed job; and thieves must get every job of a stalled owner. */

#define DEPTH 3
/* A job is its depth, from 1. */
#define NULL 0
#define NO_OLDER_JOB 255

#define NEWEST 0
#define OPEN 1
#define STATE 2
#define OLDER(job) (2 + job)
#define ARGUMENT(job) (2 + DEPTH + job)
#define LOCATIONS (3 + 2 * DEPTH)
#include "memory.pml"

#define STOCKED 1
#define PRIVATE 2
#define REQUESTED 4
#define BIT(job) (1 << job)

/* Sets of jobs. The first two are under the lock, and the others only serve the assertions. */
byte shelved, stolen;
byte forked, arguments;
#define ARGUMENT_OF(job) ((arguments >> job) & 1)

inline fork_queue_set_state(thread, privacy) {
    store(thread, STATE, privacy | (shelved -> STOCKED : 0), RELEASE)
}

/* Uses up `job`. */
inline fork_queue_append_private(thread, job) {
    do
    :: job == NULL || job == NO_OLDER_JOB -> break
    :: else ->
        atomic { assert(forked & BIT(job)); load(thread, OLDER(job), seen) }
        if
        :: seen == NULL -> break
        :: else
        fi;
        atomic {
            store(thread, OLDER(job), NULL, RELAXED);
            assert(forked & ~shelved & ~stolen & BIT(job));
            shelved = shelved | BIT(job);
            job = seen;
            seen = 0
        }
    od;
    job = 0
}

inline fork_queue_publish_locked(may_open) {
    load(OWNER, NEWEST, newest);
    fork_queue_append_private(OWNER, newest);
    seen = (may_open && asymmetric && shelved);
    store(OWNER, NEWEST, NO_OLDER_JOB, RELAXED);
    store(OWNER, OPEN, seen, RELAXED);
    atomic { fork_queue_set_state(OWNER, (seen -> PRIVATE : 0)); seen = 0 }
}

inline weir_fork(job) {
    d_step { forked = forked | BIT(job); arguments = arguments ^ BIT(job) }
    store(OWNER, ARGUMENT(job), ARGUMENT_OF(job), RELAXED);
    load(OWNER, NEWEST, seen);
    atomic { store(OWNER, OLDER(job), seen, RELAXED); seen = 0 }
    FAULT_POINT(fork_then_load, IN_ORDER(
        store(OWNER, NEWEST, job, FAULT_POINT(fork_order, RELEASE)), load(OWNER, OPEN, open)));
    if
    :: open -> open = false
    :: else -> lock_acquire(); fork_queue_publish_locked(true); lock_release(OWNER)
    fi
}

inline fork_queue_reclaim(job) {
    lock_acquire();
    load(OWNER, OLDER(job), seen);
    d_step {
        won = (seen != NULL || !(stolen & BIT(job)));
        shelved = (seen == NULL -> shelved & ~BIT(job) : shelved);
        seen = 0
    }
    fork_queue_publish_locked(won);
    lock_release(OWNER)
}

inline weir_reclaim(job) {
    load(OWNER, OLDER(job), seen);
    store(OWNER, NEWEST, seen, RELEASE); load(OWNER, OPEN, open);
    if
    :: d_step { open && seen != NULL; won = true; open = false; seen = 0 }
    :: else -> open = false; fork_queue_reclaim(job)
    fi;
    d_step {
        assert(won == !(stolen & BIT(job)) && !(shelved & BIT(job)));
        stolen = stolen & ~BIT(job);
        forked = forked & ~BIT(job);
        won = false
    }
}

inline fork_queue_flush() {
    load(OWNER, STATE, seen);
    if
    :: seen & PRIVATE -> seen = 0; lock_acquire(); fork_queue_publish_locked(false); lock_release(OWNER)
    :: else -> seen = 0; store(OWNER, NEWEST, NO_OLDER_JOB, RELAXED)
    fi;
    assert(forked == (shelved | stolen))
}

proctype owner() {
    byte depth, newest, seen;
    bool open, won;
    do
    :: d_step { depth < DEPTH; depth++ }; weir_fork(depth)
    :: depth > 0 -> weir_reclaim(depth); depth--
    :: fork_queue_flush()
    /* A long leaf. If thieves cannot end it, Spin reports an invalid end state. */
    :: depth > 0 -> stolen == forked || withdrawn
    od
}

inline fork_queue_note_removal() {
    if
    :: shelved
    :: else ->
        load(THIEF, STATE, seen);
        if
        :: seen & PRIVATE ->
            seen = 0;
            store(THIEF, OPEN, false, RELAXED);
            fork_queue_set_state(THIEF, PRIVATE | REQUESTED)
        :: else -> seen = 0; fork_queue_set_state(THIEF, 0)
        fi
    fi
}

/* A joiner may take any job, not only the oldest. */
inline fork_queue_steal() {
    if
    :: shelved ->
        atomic {
            if
            :: shelved & BIT(1) -> found = 1
            :: shelved & BIT(2) -> found = 2
            :: shelved & BIT(3) -> found = 3
            fi;
            load(THIEF, ARGUMENT(found), seen);
            assert((forked & BIT(found)) && seen == ARGUMENT_OF(found));
            shelved = shelved & ~BIT(found);
            stolen = stolen | BIT(found);
            found = 0;
            seen = 0
        }
        fork_queue_note_removal()
    :: else
    fi
}

inline fork_queue_rescue() {
    load(THIEF, STATE, seen);
    if
    :: seen & REQUESTED ->
        barrier_heavy(seen);
        if
        :: seen ->
            seen = 0;
            load(THIEF, NEWEST, found);
            fork_queue_append_private(THIEF, found);
            fork_queue_set_state(THIEF, 0)
        :: else -> fork_queue_set_state(THIEF, PRIVATE)
        fi
    :: else -> seen = 0
    fi
}

proctype thief() {
    byte found, seen;
    do
    :: memory[STATE] & STOCKED -> lock_acquire(); fork_queue_steal(); lock_release(THIEF)
    :: memory[STATE] & REQUESTED -> lock_acquire(); fork_queue_rescue(); lock_release(THIEF)
    od
}

init {
    atomic {
        memory[NEWEST] = NO_OLDER_JOB;
        asymmetric = true;
        run owner();
        run thief()
    }
}
