/* helper_set.h: runs one function in several lanes at once: on the caller, and on free workers.
 *
 * Lanes start in two ways. A board calls many workers at once, each to the lane of its rank. And
 * while a lane number is free, the set keeps one offer on a fork queue, and the lane that takes it
 * makes the next. That reaches whoever is not called, and starts lanes beyond the worker count as
 * earlier ones wait. The board is only for speed.
 *
 * Work whose need for lanes comes and goes has them on demand instead. Then a lane from the offer
 * has no number and makes no offer of its own accord, any lane may recruit another, and a lane with
 * nothing to do just returns.
 *
 * The set, and the work that it is part of, last while anyone has a hold on it. A lane that the
 * board started may release its hold and go on looking for work in the board's own memory. The
 * caller does not wait for it then. */
#ifndef HELPERS_HELPER_SET_H
#define HELPERS_HELPER_SET_H

#include "helpers/board.h"
#include "helpers/deferral.h"
#include "workers/forks.h"

/* In the word that counts the holds. The offer has one while it is out. */
enum { HOLD_OF_LANE = 1, HOLD_OF_OFFER = 1 << 29, HOLD_OF_CALLER = 1 << 30 };

/* As a set's limit. Its work must then bound the lanes itself. */
enum { HELPERS_ON_DEMAND = 0 };

enum { NO_CLAIM = -1 };

/* Work may keep what a lane reads first in so many bytes before its set. */
enum { HELPER_PREFETCHED_BYTES = 3 * CACHE_LINE };

/* One lane's part in a set. */
struct helper {
    struct helper_set *set;
    ATOMIC(unsigned) * holds;
    struct board *board; /* NULL if the set has none */
    uint64_t round;
    int lane, called;
    int claim; /* a rank that it has yet to report, which counts as a hold; or NO_CLAIM */
    bool has_hold;
    bool stays;   /* it keeps a hold until it returns */
    bool is_last; /* it has released the last hold, and so must end the caller's join */
};

struct helper_set {
    /* Set these two, and the offer's function, before helper_set_call. */
    void (*run_lane)(struct helper *helper);
    int limit;
    int called; /* the lanes below this number have ranks on the board */
    struct board *board;
    struct fork_queue *callers_queue;
    ATOMIC(bool) is_recruiting; /* on demand: the offer is out, or its lane has yet to begin */

    __attribute__((aligned(CACHE_LINE))) struct lock lock;
    int next_lane; /* for the offer: no lower number is free */
    bool is_closed;
    struct fork_queue *offered_on;
    ATOMIC(unsigned) holds; /* unless the board has the count */
    weir_job join;
    struct offer offer;
};

/* ---- For the caller, during a visit. It runs lane 0 itself. ---- */

/* Makes the caller a helper that is alone. */
static inline void helper_set_begin(struct helper_set *set, struct helper *caller)
{
    *caller = (struct helper){.set = set, .called = 1, .claim = NO_CLAIM, .stays = true};
}

/* Lets other lanes start. If there is a board, it must be the caller's, and the audience is woken.
 * No thief sees a deferred offer until a lane waits, or helper_set_hurry is called, or the monitor
 * finds that it has lasted. */
void helper_set_call(struct helper *caller, struct board *board, struct worker_run audience,
                     bool defers_offer);
/* If the offer is still deferred, the monitor must see it twice more before it goes out. */
void helper_set_postpone(struct helper *caller);
/* For a set with no board. True if no other lane has started; the caller is then alone again. */
bool helper_set_dismiss(struct helper *caller);
/* Once lane 0 has no more to do, and every claim has been taken or revoked. Returns when nobody
 * else has a hold. No lane starts from the offer after one of those, or lane 0, has returned. */
void helper_set_join(struct helper *caller);

/* ---- For any lane ---- */

/* These need a hold. */
void helper_set_hurry(struct helper_set *set);
void helper_stay(struct helper *helper);
/* Takes a hold. Someone else must be sure to keep one until this returns. */
void helper_hold(struct helper *helper);
/* Reports its claim, and releases its hold unless it stays. */
void helper_let_go(struct helper *helper);
/* Makes a claim that it has revoked its own to report. It must have let go of any other. */
static inline void helper_adopt(struct helper *helper, int rank)
{
    helper->claim = rank;
}

/* Reports a claim that it has revoked, and needs a hold. */
void helper_report_revoked(struct helper *helper, int rank);

/* For a lane with nothing to do: true if no other lane can have any work either. */
static inline bool helper_is_done(const struct helper *helper)
{
    return helper->board && (atomic_get(helper->holds, RELAXED) % HOLD_OF_OFFER == 0 ||
                             board_round(helper->board) != helper->round);
}

/* ---- For a set whose lanes come on demand. These need a hold. ---- */

/* Sequentially consistent, like the stores that clear it. So a lane that begins, or that has
 * withdrawn the offer, sees whatever was made for it by those who saw this true. */
static inline bool helper_set_is_recruiting(struct helper_set *set)
{
    return atomic_get(&set->is_recruiting, SEQ_CST);
}

static inline bool helper_set_is_deferred(struct helper_set *set)
{
    return deferred_offer(set->callers_queue) == &set->offer;
}

/* Puts the offer out, unless it is. The lane must call helper_set_withdraw before it returns. */
void helper_set_recruit(struct helper *helper);
/* For the caller. Defers the offer afresh, unless a thief has it. */
void helper_set_defer(struct helper *caller);
/* Takes the offer back, wherever it is, unless a thief has it. */
void helper_set_withdraw(struct helper *helper);
/* For the caller. Waits as a join does, helping with what the other lanes fork, until one of them
 * rouses it. There must be exactly one rousing for each wait, and it may come first. */
void helper_set_await(struct helper *caller);
void helper_set_rouse(struct helper_set *set);

/* ---- For a worker ---- */

/* Takes the worker's claim in that round, and makes it a job. False if it is gone. */
bool helper_set_answer(struct board *board, uint64_t round, int rank,
                       struct stolen_job *stolen_job);

#endif
