/* board.h: calls many workers to one piece of work at once, and counts them as they end.
 *
 * A pool has a few boards, which idle workers watch. A caller takes one and opens a round on it for
 * a run of workers, which are ranked from its own. Each rank has a claim. Its worker takes that to
 * become a helper; if the worker is late, someone else takes or revokes it. Whoever ends up with a
 * claim reports it done, through a combining tree, to `holds`.
 *
 * The caller's work lives on its stack, and lasts only while `holds` is not zero. A board lasts as
 * long as its pool, and its words carry the round's number. So a late worker may look at a board at
 * any time, and nobody waits for it: the round cannot end until every claim is taken or revoked, so
 * whoever takes one knows that the round is still open. */
#ifndef HELPERS_BOARD_H
#define HELPERS_BOARD_H

#include "base/context.h"
#include "helpers/tree.h"
#include "queue/fork_queue.h"
#include "workers/worker.h"

#include <stdlib.h>

struct claim {
    /* Twice the last round in which it was taken or revoked, plus 1 if it was taken. */
    OWN_CACHE_LINE ATOMIC(uint64_t) word;
    struct board *board;
    struct offer offer; /* the job of the worker that took it */
};

/* What a worker that answers needs to make its job. */
struct summons {
    void *work;
    struct context *context;
    weir_job *join;
    struct thread *joiner;
    uintptr_t function;
};

/* Makes `offer` the job that calls `fn`, which returns what an offer's function must. */
static inline struct stolen_job summons_make_job(const struct summons *summons, struct offer *offer,
                                                 weir_fn *fn, void *arg)
{
    context_prefetch(summons->context);
    atomic_set(&offer->job.state_, JOB_OFFER | JOB_CLAIM, RELAXED);
    offer->job.fn_ = fn;
    offer->job.arg_ = arg;
    offer->job.context_ = summons->context;
    offer->join = summons->join;
    offer->joiner = summons->joiner;
    offer->function = summons->function;
    return (struct stolen_job){&offer->job, NULL};
}

struct board {
    /* A worker learns all that it needs to start from this one line. */
    OWN_CACHE_LINE ATOMIC(uint64_t) round;
    ATOMIC(uint64_t) audience; /* a packed run, with the low bits of its round */
    ATOMIC(unsigned) holds;
    struct summons summons;

    OWN_CACHE_LINE ATOMIC(bool) is_in_use;

    /* Made for the first round. */
    OWN_CACHE_LINE struct claim *claims;
    struct tree_node *nodes;
    void *shares; /* the callers' own memory for each rank, which the board frees */
};

/* Before a board's first round. False if memory is short. */
bool board_allocate(struct board *board, size_t workers, size_t shares_size);

static inline void board_destroy(struct board *board)
{
    free(board->claims);
}

/* Takes a board for the caller, with `shares_size` bytes of shares that are zero at first. Every
 * call must give the same sizes. NULL if all are in use, or memory is short. */
struct board *boards_take(struct board *boards, int workers, size_t shares_size);
void boards_destroy(struct board *boards);
/* Once the round has ended. */
void board_give_back(struct board *board);

static inline uint64_t board_round(struct board *board)
{
    /* Acquire: pairs with board_open(). */
    return atomic_get(&board->round, ACQUIRE);
}

/* Opens the next round, in which the caller has rank 0, and needs no claim. `holds` starts at what
 * the claims add, plus `own_holds`. Set the summons before this. */
void board_open(struct board *board, struct worker_run audience, int own_holds);

/* Empty if a later round has opened. */
struct worker_run board_audience(struct board *board, uint64_t round);
/* The worker's rank in that round, if its claim is open. Otherwise -1. */
int board_rank_of(struct board *board, uint64_t round, int worker);
/* Whether any of the boards has an open claim for that worker. */
bool boards_call_worker(struct board *boards, int worker);
/* Whether a round that called that worker is still going on. */
bool boards_include_worker(struct board *boards, int worker);

static inline bool board_claim_is_open(struct board *board, uint64_t round, int rank)
{
    return atomic_get(&board->claims[rank].word, RELAXED) < 2 * round;
}

/* Each succeeds for an open claim only, and the caller must then see that it is reported. */
bool board_take_claim(struct board *board, uint64_t round, int rank);
bool board_revoke_claim(struct board *board, uint64_t round, int rank);
/* Takes a revoked claim, for the sake of its rank. The caller must have a hold. */
bool board_take_revoked_claim(struct board *board, uint64_t round, int rank);

/* Reports a claim of a round with `count` ranks done. Returns whether the caller now has one of the
 * holds that the claims added, which it must release. */
static inline bool board_report(struct board *board, int count, int rank)
{
    return tree_arrive(board->nodes, count, rank);
}

#endif
