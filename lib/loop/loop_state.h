/* loop_state.h: a parallel loop's state. An index is its offset from `begin`, so none overflows.
 *
 * Every index not yet run lies in one lane's share. The lanes that a board calls each begin with a
 * initial share, an even part of the loop that is the same from one loop to the next. A lane takes
 * chunks from the front of its share, sized by measured time. A lane with nothing left takes the
 * back half of another's, or the whole of one whose worker has not come.
 *
 * A lane runs a chunk one index or one range at a time, and announces each before it starts. So if
 * the chunk turns out to be slow, a thief can still take the rest of it. */
#ifndef LOOP_LOOP_STATE_H
#define LOOP_LOOP_STATE_H

#include "base/pace.h"
#include "forkjoin/ticket_lock.h"
#include "helpers/helper_set.h"
#include "loop/attempt.h"
#include "platform/barrier.h"

/* A share's hint. From SHARE_STOCKED up, it has indices that are in no chunk yet, and each step
 * means twice the work. With SHARE_TIME_BIT, it is the rough time at which its last chunk began. */
enum { SHARE_EMPTY, SHARE_STOCKED, SHARE_TIME_BIT = 128 };

/* The indices that one lane has left. A lane empties its share before it releases its hold. So a
 * thief that has the lock, and finds the share of its own round not empty, may use the loop. */
struct share {
    OWN_CACHE_LINE struct lock lock;
    bool is_listed;     /* under the table's lock, like `link` */
    uint8_t least_bits; /* in the least count of its indices that is worth stealing */
    /* These change under the lock. Thieves read the first two without it, to choose a victim. */
    ATOMIC(uint64_t)
    round; /* below the board's, it is an initial share that nobody has opened yet */
    ATOMIC(weir_time) hint;
    uint64_t next, end;      /* not yet in a chunk */
    weir_time chunk_started; /* 0 unless the chunk in progress can be split */
    struct link link;

    /* The chunk in progress, which a thief may shorten. See share_split_chunk(). */
    __attribute__((aligned(CACHE_LINE))) ATOMIC(uint64_t) position;
    ATOMIC(uint64_t) stop;
};

/* Where a thief finds the shares. On a board, one share for each rank follows it. */
struct share_table {
    OWN_CACHE_LINE struct lock lock;
    ATOMIC(unsigned) steals;
    ATOMIC(unsigned) listed_count;
    struct list listed; /* the shares of lanes with no rank, the next victim first */
};

/* What ended a chunk. */
enum ending { CHUNK_DONE, CHUNK_NOT_NEEDED, CHUNK_CANCELLED };

/* A lane's own state. */
struct lane {
    struct helper *helper;
    struct loop *loop; /* only while the helper has a hold */
    struct share_table *table;
    struct share *share;
    uint64_t from, to;    /* the chunk, as it was cut */
    bool has_more;        /* after that cut; thieves may since have taken it */
    bool is_untimed;      /* the chunk is its last, and not worth a look at the clock */
    bool is_in_view;      /* that cut left thieves something to take */
    uint64_t size, least; /* of its next chunk, and the least worth leaving to a thief */
    weir_time now;        /* rough, like all that times chunks */
    uint64_t indices;     /* in all its chunks so far, which took `time` */
    weir_time time;
    void *arg;
    uint64_t admitted;  /* in a sweep: how far the chunk has got, */
    enum ending ending; /* and what ended it */
    uint64_t unreported;
    weir_time next_look;
};

/* How the initial shares lie. Each has `units` of `unit` indices from `base` on, and the first
 * `longer` have one unit more. */
struct layout {
    uint64_t base, unit, units, longer;
};

/* One of the functions is set. */
struct loop_body {
    int (*index)(int64_t index, void *arg);
    int (*range)(int64_t begin, int64_t end, void *arg);
    void (*sweep)(struct lane *lane, void *arg);
    uintptr_t kind; /* the program's function, which names the loop in the history */
};

struct loop {
    /* Every lane reads these, and the first line of the helper set, as it starts. */
    int64_t begin;
    uint64_t total;
    struct loop_body body;
    void *arg;
    uint64_t clear_at;         /* a cancel_epoch at which nothing had cancelled it, or 0 */
    uint64_t grain, max_grain; /* max_grain is a multiple of grain */
    uint64_t longest_range;    /* for a range body */
    struct layout layout;
    uint64_t first_chunk;
    ATOMIC(uint64_t) cutoff; /* no index from here on need run */
    const weir_for_options *options;
    int width; /* the lanes that it and the loops around it have called, multiplied */
    bool is_parallel, is_stoppable, is_timed, has_callbacks, is_from_front;
    bool is_in_wavefront; /* it, or a loop around it, is from the front */
    struct helper_set helper_set;

    struct attempt attempt;
    bool has_brief_shares; /* by its plan, it will be over before a worker could wake */
    /* Lane 0's. */
    weir_pool *pool;
    float recalled_cost;
    float least_share; /* the least time that repays calling a worker */
    float most_cost; /* if not 0: too few lanes were called for indices that cost more than this */
    uint64_t probe_size; /* the indices by which that is judged */
    const struct loop *outer;
    int outer_lane; /* as a context holds it */

    /* With from_front: the first index that no lane has had. */
    __attribute__((aligned(CACHE_LINE))) ATOMIC(uint64_t) front;
    /* Under the lock. */
    struct lock lock;
    uint64_t lowest_skipped, lowest_break, failed_index; /* UINT64_MAX: none */
    int64_t failures;
    bool is_stopped, has_pacer;
    struct pace pace;
    struct list paced; /* waiters for the rate; only one, the pacer, sets a timer */
    uint64_t done;
    weir_time last_report;
    struct ticket_lock ticket_lock;

    __attribute__((aligned(CACHE_LINE))) struct visit visit;
    /* For a loop with no board. */
    struct share_table own_table;
    struct share first_share;
};

_Static_assert(offsetof(struct loop, helper_set) <= HELPER_PREFETCHED_BYTES,
               "a helper fetches all that it reads first at once");

static inline int64_t loop_index(const struct loop *loop, uint64_t offset)
{
    return (int64_t)((uint64_t)loop->begin + offset);
}

static inline uint64_t loop_cutoff(struct loop *loop)
{
    return atomic_get(&loop->cutoff, RELAXED);
}

static inline struct share *table_share(struct share_table *table, int rank)
{
    return (struct share *)(table + 1) + rank;
}

static inline bool lane_has_rank(const struct lane *lane)
{
    return lane->helper->board && lane->helper->lane < lane->helper->called;
}

/* Tells thieves the last index that the lane is about to run. Returns true if nothing can have
 * shortened its chunk or ended the loop, for all of those move the cancellation epoch. */
static ALWAYS_INLINE bool lane_announce(struct lane *lane, uint64_t index)
{
    atomic_set(&lane->share->position, index, RELAXED);
    barrier_light();
    /* The position, then the epoch: pairs with share_split_chunk(), which does the reverse. */
    return cancel_epoch_now() == lane->loop->clear_at;
}

#endif
