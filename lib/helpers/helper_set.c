/* helper_set.c: starts lanes, from the board and from the offer, and counts their holds. */
#include "helpers/helper_set.h"

#include "forkjoin/fork.h"

static void helper_release(struct helper *helper, unsigned holds)
{
    /* Release and acquire: all that the lanes did comes before the end of helper_set_join(). */
    helper->is_last = atomic_sub(helper->holds, holds, FAULT_POINT(drop_holds, ACQ_REL)) == holds;
}

void helper_hold(struct helper *helper)
{
    if (!helper->stays && !helper->has_hold) {
        (void)atomic_add(helper->holds, HOLD_OF_LANE, RELAXED);
        helper->has_hold = true;
    }
}

void helper_stay(struct helper *helper)
{
    helper_hold(helper);
    helper->stays = true;
}

void helper_report_revoked(struct helper *helper, int rank)
{
    if (board_report(helper->board, helper->called, rank))
        helper_release(helper, HOLD_OF_LANE);
}

void helper_let_go(struct helper *helper)
{
    if (helper->claim != NO_CLAIM)
        helper_report_revoked(helper, helper->claim);
    helper->claim = NO_CLAIM;
    if (helper->has_hold && !helper->stays) {
        helper->has_hold = false;
        helper_release(helper, HOLD_OF_LANE);
    }
}

/* Returns what an offer's function must: whether the caller is waiting for nobody else. */
static int helper_leave(struct helper *helper)
{
    helper->stays = false;
    helper_let_go(helper);
    return helper->is_last;
}

/* Needs a hold. */
static struct helper helper_of(struct helper_set *set)
{
    struct board *board = set->board;
    return (struct helper){.set = set,
                           .holds = board ? &board->holds : &set->holds,
                           .board = board,
                           .round = board ? board_round(board) : 0,
                           .called = set->called,
                           .claim = NO_CLAIM};
}

static int helper_run_claim(void *arg)
{
    struct claim *claim = arg;
    struct helper helper = helper_of(claim->board->summons.work);
    helper.claim = helper.lane = (int)(claim - claim->board->claims);
    helper.set->run_lane(&helper);
    return helper_leave(&helper);
}

bool helper_set_answer(struct board *board, uint64_t round, int rank, struct stolen_job *stolen_job)
{
    if (!board_take_claim(board, round, rank))
        return false;
    struct helper_set *set = board->summons.work;
    /* The caller has just written these lines, so each would be a miss of its own. */
    for (int offset = -HELPER_PREFETCHED_BYTES; offset < CACHE_LINE; offset += CACHE_LINE)
        PREFETCH((const void *)((uintptr_t)set + (uintptr_t)offset));
    struct claim *claim = &board->claims[rank];
    *stolen_job = summons_make_job(&board->summons, &claim->offer, helper_run_claim, claim);
    return true;
}

/* Takes back the offer, unless a thief has it. Needs the lock, and a hold. */
static bool helper_take_offer_back(struct helper *helper)
{
    struct helper_set *set = helper->set;
    struct fork_queue *queue = set->offered_on;
    bool won =
        queue && (offer_take_back(queue, &set->offer) || fork_queue_withdraw(queue, &set->offer));
    if (won)
        helper_release(helper, HOLD_OF_OFFER);
    set->offered_on = NULL;
    return won;
}

static void helper_set_close(struct helper *helper)
{
    (void)helper_take_offer_back(helper);
    helper->set->is_closed = true;
}

/* A rank whose claim has been revoked has no lane, so its number is free too. */
static bool helper_take_rank(struct helper *helper, int rank)
{
    if (!board_take_claim(helper->board, helper->round, rank))
        return board_take_revoked_claim(helper->board, helper->round, rank);
    helper->claim = rank;
    return true;
}

/* Needs the lock. Gives the helper the lowest number that no lane has had, if there is one. */
static bool helper_find_lane(struct helper *helper)
{
    struct helper_set *set = helper->set;
    while (!set->is_closed && set->next_lane < set->limit) {
        int lane = helper->lane = set->next_lane++;
        if (FAULT_POINT(free_lane, lane >= helper->called) || helper_take_rank(helper, lane))
            return true;
    }
    return false;
}

/* Turns the offer's hold into the helper's own, and makes the next offer. False if it is too late.
 */
static bool helper_enlist(struct helper *helper)
{
    struct helper_set *set = helper->set;
    const struct context *context = context_current();
    helper_stay(helper);
    lock_acquire(&set->lock);
    bool has_lane = helper_find_lane(helper), offers = has_lane && set->next_lane < set->limit;
    set->offered_on = offers ? context->fork_queue : NULL;
    if (offers)
        fork_queue_offer(context->fork_queue, &set->offer);
    else
        helper_release(helper, HOLD_OF_OFFER);
    lock_release(&set->lock);
    if (offers)
        fork_announce(context->fork_queue, context->theft);
    return has_lane;
}

static int helper_run_offer(void *set)
{
    struct helper helper = helper_of(set);
    if (helper_enlist(&helper)) {
        helper.set->run_lane(&helper);
        lock_acquire(&helper.set->lock);
        helper_set_close(&helper);
        lock_release(&helper.set->lock);
    }
    return helper_leave(&helper);
}

static int helper_run_recruit(void *set)
{
    struct helper helper = helper_of(set);
    helper_stay(&helper);
    lock_acquire(&helper.set->lock);
    helper.set->offered_on = NULL;
    helper_release(&helper, HOLD_OF_OFFER);
    atomic_set(&helper.set->is_recruiting, false, SEQ_CST);
    bool is_closed = helper.set->is_closed;
    lock_release(&helper.set->lock);
    if (!is_closed)
        helper.set->run_lane(&helper);
    return helper_leave(&helper);
}

/* For a set whose lanes come on demand. */
static void helper_set_offer(struct helper *helper, bool defers)
{
    struct helper_set *set = helper->set;
    const struct context *context = context_current();
    lock_acquire(&set->lock);
    bool offers = !set->is_closed && !helper_set_is_recruiting(set);
    if (offers) {
        atomic_set(&set->is_recruiting, true, RELAXED);
        (void)atomic_add(helper->holds, HOLD_OF_OFFER, RELAXED);
        set->offered_on = context->fork_queue;
        (defers ? offer_defer : fork_queue_offer)(context->fork_queue, &set->offer);
    }
    lock_release(&set->lock);
    if (offers && !defers)
        fork_announce(context->fork_queue, context->theft);
}

void helper_set_recruit(struct helper *helper)
{
    helper_set_offer(helper, false);
}

void helper_set_defer(struct helper *caller)
{
    if (helper_set_is_deferred(caller->set)) {
        helper_set_postpone(caller);
    } else {
        helper_set_withdraw(caller);
        helper_set_offer(caller, true);
    }
}

void helper_set_withdraw(struct helper *helper)
{
    struct helper_set *set = helper->set;
    lock_acquire(&set->lock);
    if (helper_take_offer_back(helper))
        atomic_set(&set->is_recruiting, false, SEQ_CST);
    lock_release(&set->lock);
}

void helper_set_await(struct helper *caller)
{
    weir_job *join = &caller->set->join;
    join_wait(join);
    /* Relaxed: the next to end the join must first hear from the caller. */
    (void)atomic_and(&join->state_, (unsigned short)~(JOB_DONE | JOB_AWAITED), RELAXED);
}

void helper_set_rouse(struct helper_set *set)
{
    join_complete(&set->join, set->offer.joiner);
}

static void helper_set_prepare(struct helper_set *set, struct context *context)
{
    set->callers_queue = set->offered_on = context->fork_queue;
    atomic_set(&set->lock.state, LOCK_FREE, RELAXED);
    set->next_lane = 1;
    set->is_closed = false;
    atomic_set(&set->holds, HOLD_OF_CALLER + HOLD_OF_OFFER, RELAXED);
    atomic_set(&set->join.state_, JOB_STOLEN, RELAXED);
    atomic_set(&set->join.links_[JOB_HINT], NULL, RELAXED);
    atomic_set(&set->is_recruiting, true, RELAXED);
    set->offer.job.fn_ = set->limit == HELPERS_ON_DEMAND ? helper_run_recruit : helper_run_offer;
    set->offer.job.arg_ = set;
    set->offer.job.context_ = context;
    set->offer.join = &set->join;
    set->offer.joiner = context->fork_queue->owner;
    set->offer.was_taken = false;
}

/* Whether a lane that did not come from the offer may withdraw it. The caller then needs the lock
 * to put it out, and to take it back. */
static bool helper_set_may_lose_offer(const struct helper_set *set)
{
    return set->board && FAULT_POINT(on_demand, set->limit == HELPERS_ON_DEMAND);
}

/* A thread that is joining the caller watches no board, so it must be led to the offer. */
static void helper_tell_joiner(const struct context *context)
{
    const struct theft *theft = context->theft;
    /* Release: pairs with join_hint(). */
    if (theft && theft->scheduler == context->fork_queue->scheduler)
        atomic_set(&theft->join->links_[JOB_HINT], context->fork_queue, RELEASE);
}

void helper_set_call(struct helper *caller, struct board *board, struct worker_run audience,
                     bool defers_offer)
{
    struct helper_set *set = caller->set;
    struct context *context = context_current();
    struct fork_queue *fork_queue = context->fork_queue;
    set->board = caller->board = board;
    set->called = caller->called = board ? audience.count : 1;
    caller->holds = board ? &board->holds : &set->holds;
    helper_set_prepare(set, context);
    bool locks = helper_set_may_lose_offer(set);
    if (locks)
        lock_acquire(&set->lock);
    /* Workers that are busy with tasks see only the offer. */
    defers_offer &= context_priority(context) != WEIR_HIGH;
    if (board) {
        caller->round = board_round(board) + 1;
        caller->claim = 0;
        /* The caller's own hold does not show whether it has work. So, like any other lane, it
         * takes a lane's hold for what it steals, which keeps helper_is_done() false. */
        caller->stays = false;
        board->summons =
            (struct summons){set, context, &set->join, fork_queue->owner, set->offer.function};
        board_open(board, audience, HOLD_OF_CALLER + HOLD_OF_OFFER);
    }
    if (defers_offer)
        offer_defer(fork_queue, &set->offer);
    else
        fork_queue_offer(fork_queue, &set->offer);
    if (locks)
        lock_release(&set->lock);
    if (board) {
        idle_announce_to_run(fork_queue->scheduler, audience);
        helper_tell_joiner(context);
    }
    if (!defers_offer)
        fork_announce(fork_queue, context->theft);
}

void helper_set_hurry(struct helper_set *set)
{
    offer_hurry(set->callers_queue, &set->offer);
}

void helper_set_postpone(struct helper *caller)
{
    struct helper_set *set = caller->set;
    if (caller->holds)
        offer_renew(set->callers_queue, &set->offer);
}

bool helper_set_dismiss(struct helper *caller)
{
    struct helper_set *set = caller->set;
    if (!caller->holds)
        return true;
    /* A hint shows that a helper has come, and spares a look at the fork queue. */
    if (!offer_take_back(set->callers_queue, &set->offer)) {
        if (atomic_get(&set->join.links_[JOB_HINT], RELAXED) ||
            !fork_queue_withdraw_untouched(set->callers_queue, &set->offer))
            return false;
    }
    caller->holds = NULL;
    return true;
}

void helper_set_join(struct helper *caller)
{
    struct helper_set *set = caller->set;
    if (!caller->holds)
        return;
    helper_let_go(caller);
    unsigned own_holds = HOLD_OF_CALLER + HOLD_OF_OFFER;
    if (helper_set_may_lose_offer(set) || !offer_take_back(set->callers_queue, &set->offer)) {
        lock_acquire(&set->lock);
        helper_set_close(caller);
        lock_release(&set->lock);
        own_holds = HOLD_OF_CALLER;
    }
    /* Acquire: pairs with helper_release(). */
    if (atomic_get(caller->holds, ACQUIRE) != own_holds) {
        helper_release(caller, own_holds);
        if (!caller->is_last)
            join_wait(&set->join);
    }
    if (caller->board)
        board_give_back(caller->board);
}
