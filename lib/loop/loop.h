/* loop.h: a parallel loop. Inside, an index is its offset from `begin`, so no range overflows.
 *
 * Every index not yet run belongs to one lane. A lane takes chunks from the front of its range,
 * sized by measured time; a lane with nothing left takes the back half of another's. */
#ifndef LOOP_LOOP_H
#define LOOP_LOOP_H

#include "base/pace.h"
#include "forkjoin/helper_set.h"
#include "pool/entry.h"
#include "wait/scope.h"
#include "wait/ticket_lock.h"

struct lane {
    /* Under its lock. */
    struct lock lock;
    uint64_t next, end;      /* not yet in a chunk */
    weir_time chunk_started; /* 0 unless the chunk in progress can be split */
    /* Under the loop's lock. */
    bool is_listed;
    struct link link;

    /* The chunk in progress, which a thief may shorten. See lane_split_chunk(). */
    __attribute__((aligned(64))) ATOMIC(uint64_t) position;
    ATOMIC(uint64_t) stop;

    /* The owner's alone. */
    uint64_t from, to; /* the chunk, as it was cut */
    bool has_more;     /* after that cut; thieves may since have taken it */
    struct loop *loop;
    void *arg;
    uint64_t unreported;
    weir_time next_look;
};

struct loop {
    int64_t begin;
    uint64_t total;
    int (*index_body)(int64_t index, void *arg); /* one of the two is set */
    int (*range_body)(int64_t begin, int64_t end, void *arg);
    uintptr_t user_body; /* names it in the history */
    void *arg;
    const weir_for_options *options;
    struct scope *scope;
    const struct loop *outer;
    int outer_lane;            /* as a context holds it */
    uint64_t grain, max_grain; /* max_grain is a multiple of grain */
    uint64_t first_chunk;
    float recalled_cost;
    weir_time started; /* in rough time, like all that times chunks */
    struct forecast forecast;
    bool is_shared, is_timed;
    ATOMIC(uint64_t) cutoff; /* no index from here on need run */

    /* Under the lock. */
    __attribute__((aligned(64))) struct lock lock;
    ATOMIC(unsigned) changes; /* to the list below */
    uint64_t front;           /* with from_front: the first index that no lane has had */
    struct list lanes;        /* those that may have something to take, the next victim first */
    uint64_t lowest_skipped, lowest_break, failed_index; /* UINT64_MAX: none */
    int64_t failures;
    int failure;
    bool is_stopped, has_pacer;
    struct pace pace;
    struct list paced; /* waiters for the rate; only one, the pacer, sets a timer */
    uint64_t done;
    weir_time last_report;

    struct ticket_lock ticket_lock;
    struct helper_set helper_set;
    struct visit visit;
    struct lane first_lane;
};

static inline int64_t loop_index(const struct loop *loop, uint64_t offset)
{
    return (int64_t)((uint64_t)loop->begin + offset);
}

static inline uint64_t loop_cutoff(struct loop *loop)
{
    return atomic_get(&loop->cutoff, RELAXED);
}

/* loop.c: the caller has set the bodies, and nothing else. */
int loop_run(struct loop *loop, int64_t begin, int64_t end, void *arg,
             const weir_for_options *options);

/* loop_lane.c: a helper set's lane function. */
void loop_run_lane(struct helper_set *helper_set, int index);

/* loop_share.c */
/* Makes a chunk of about `size` indices from the lane's front, but not below `least` for the sake
 * of leaving some. False if it has none. The first needs the lock, once others can see the lane. */
bool lane_cut_chunk(struct lane *lane, uint64_t size, uint64_t least, weir_time now);
bool lane_take_chunk(struct lane *lane, uint64_t size, uint64_t least, weir_time now);
/* After seeing `stop` at or below this offset: whether that is final. */
bool lane_chunk_has_ended(struct lane *lane, uint64_t offset);
/* Gives up all that the lane has left. */
void lane_drop(struct lane *lane);
/* Gives an empty lane part of another's. False if none has any to give. */
bool lane_refill(struct lane *lane, uint64_t size);
void lane_unlist(struct lane *lane);

/* loop_outcome.c */
/* Acts on a body's non-zero status. `is_fatal` overrides keep_going. */
void loop_note_status(struct loop *loop, uint64_t offset, int status, bool is_fatal);
void loop_note_skipped(struct loop *loop, uint64_t offset);
/* Waits until the rate lets this offset start. False if by then it should not. */
bool loop_await_pace(struct loop *loop, uint64_t offset);
void loop_report_progress(struct loop *loop, uint64_t newly_done, bool is_last);
void loop_finish_local(struct loop *loop, void *local);
int loop_outcome(struct loop *loop, weir_for_result *result);

/* loop_history.c: nanoseconds an index, as this body last took; 0 if unknown. */
float loop_recall_cost(const struct loop *loop);
void loop_remember_cost(const struct loop *loop, float cost);

#endif
