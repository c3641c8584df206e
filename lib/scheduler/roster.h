/* roster.h: a pool's guest records, and the list of those whose shelves thieves look at.
 *
 * The first few are residents: always listed, and claimed without a lock. Thousands of tasks may
 * be guests at once, so any other is listed only while its shelf has something to take.
 *
 * Thieves walk the list without the lock. No record is freed before the pool, one that leaves
 * keeps its `next`, and one that returns goes in front: so a walk misses none that stays listed. */
#ifndef SCHEDULER_ROSTER_H
#define SCHEDULER_ROSTER_H

#include "platform/lock.h"

enum { ROSTER_RESIDENTS = 32 };

struct guest;

/* Zeroed is empty. */
struct roster {
    OWN_CACHE_LINE ATOMIC(struct guest *) first;

    OWN_CACHE_LINE struct lock lock;
    size_t resident_count, transients_in_use;
    struct guest *residents[ROSTER_RESIDENTS];
    struct guest *vacant; /* transients not in use */
};

struct weir_pool;

/* For the use of the calling thread. NULL if memory is short. */
struct guest *roster_claim(struct weir_pool *pool);
/* The pool may be gone before this returns. */
void roster_release(struct guest *guest);
/* For a transient, under its shelf's lock. */
void roster_set_listed(struct guest *guest, bool is_listed);
bool roster_is_idle(struct roster *roster);
void roster_destroy(struct roster *roster);

#endif
