/* loop_steal.c: how a lane with nothing left finds a victim.
 *
 * It looks at the hints of the ranked shares, nearest first, and then at the list of the others. It
 * gives up only after a whole pass in which all were empty and nobody stole. A thief fills its own
 * share, and counts the steal, before its victim's hint can fall; so no such pass misses an index.
 *
 * Locks are taken in this order: the table's, a victim's that is not empty, the thief's own. */
#include "loop/loop_steal.h"

#include "base/spinner.h"
#include "loop/loop_outcome.h"
#include "loop/loop_share.h"

#include <stdlib.h>

/* Needs the table's lock. */
static void table_set_listed(struct share_table *table, struct share *share, bool is_listed)
{
    if (share->is_listed)
        list_remove(&table->listed, &share->link);
    if (is_listed)
        list_append(&table->listed, &share->link);
    /* Release: pairs with lane_steal_listed(), as a hint's does with share_look(). */
    atomic_set(&table->listed_count,
               atomic_get(&table->listed_count, RELAXED) + is_listed - share->is_listed, RELEASE);
    share->is_listed = is_listed;
}

void lane_set_listed(struct lane *lane, bool is_listed)
{
    lock_acquire(&lane->table->lock);
    table_set_listed(lane->table, lane->share, is_listed);
    lock_release(&lane->table->lock);
}

/* Needs the victim's lock, and the table's if the thief has no rank. */
static void lane_receive(struct lane *thief, uint64_t from, uint64_t to)
{
    thief->now = clock_rough();
    lock_acquire(&thief->share->lock);
    thief->share->next = from;
    thief->share->end = to;
    (void)lane_cut_chunk(thief);
    lock_release(&thief->share->lock);
    if (!lane_has_rank(thief))
        table_set_listed(thief->table, thief->share, true);
    /* Release: pairs with table_steals(). */
    (void)atomic_add(&thief->table->steals, 1, RELEASE);
}

/* Needs the same locks. */
static enum steal_chance lane_steal_from(struct lane *thief, struct share *victim)
{
    if (atomic_get(&victim->round, RELAXED) != thief->helper->round ||
        atomic_get(&victim->hint, RELAXED) == SHARE_EMPTY)
        return STEAL_NOTHING;
    uint64_t from, to;
    enum steal_chance chance = share_steal(victim, thief->loop, &from, &to);
    if (chance == STEAL_NOW) {
        FAULT_POINT(thief_holds, helper_hold(thief->helper));
        lane_receive(thief, from, to);
    }
    share_set_hint(victim);
    return chance;
}

/* Needs the lock. Opens an initial share, and returns whether it has revoked its claim. */
static bool lane_revoke(struct lane *lane, int rank)
{
    struct share *share = table_share(lane->table, rank);
    const struct helper *helper = lane->helper;
    if (atomic_get(&share->round, RELAXED) >= helper->round)
        return false;
    share_open(share, lane->loop, helper, rank);
    return board_revoke_claim(helper->board, helper->round, rank);
}

/* Needs the same locks as lane_steal_from. Returns whether the share had any index. */
static bool lane_take_whole(struct lane *thief, struct share *victim)
{
    bool has_indices = victim->next < victim->end;
    if (has_indices)
        lane_receive(thief, victim->next, victim->end);
    victim->end = victim->next;
    share_set_hint(victim);
    return has_indices;
}

/* Its worker can now come only through the offer, which a brief loop would not outlast. */
static void lane_end_revocation(struct lane *lane, int rank, bool has_indices)
{
    helper_adopt(lane->helper, rank);
    if (!lane->loop->has_brief_shares)
        helper_set_hurry(&lane->loop->helper_set);
    if (!has_indices)
        helper_let_go(lane->helper);
}

static enum steal_chance lane_steal_rank(struct lane *thief, int rank, bool may_sleep)
{
    struct share *victim = table_share(thief->table, rank);
    bool needs_table = !lane_has_rank(thief), has_revoked = false;
    enum steal_chance chance = STEAL_LATER;
    if (needs_table)
        lock_acquire(&thief->table->lock);
    if (may_sleep)
        lock_acquire(&victim->lock);
    if (may_sleep || lock_try_if_free(&victim->lock)) {
        has_revoked = lane_revoke(thief, rank);
        if (has_revoked)
            chance = lane_take_whole(thief, victim) ? STEAL_NOW : STEAL_NOTHING;
        else
            chance = lane_steal_from(thief, victim);
        lock_release(&victim->lock);
    }
    if (needs_table)
        lock_release(&thief->table->lock);
    if (has_revoked)
        lane_end_revocation(thief, rank, chance == STEAL_NOW);
    return chance;
}

static weir_time share_look(struct share *share, uint64_t round)
{
    /* Acquire: these pair with share_open() and share_set_hint(). A whole share is the best to
     * steal.
     */
    uint64_t opened = atomic_get(&share->round, ACQUIRE);
    if (opened != round)
        return opened < round ? SHARE_TIME_BIT - 1 : SHARE_EMPTY;
    return atomic_get(&share->hint, ACQUIRE);
}

/* The rank at that distance from the lane's. Ranks follow the workers' numbers, and those follow
 * the machine's topology. */
static int lane_neighbour(const struct lane *lane, int distance)
{
    int count = lane->helper->called;
    return (lane->helper->lane % count + count + distance) % count;
}

/* The fullest share at a distance of 1, 2, 4 and so on, or -1. Of two alike, the nearer wins. If a
 * thief took from its nearest neighbour alone, work would cross the machine in many small steals.
 */
static int lane_choose_victim(const struct lane *thief)
{
    int best = -1, count = thief->helper->called;
    weir_time most = SHARE_EMPTY;
    for (int distance = 1; 2 * abs(distance) <= count; distance *= distance > 0 ? -1 : -2) {
        int rank = lane_neighbour(thief, distance);
        weir_time hint = share_look(table_share(thief->table, rank), thief->helper->round);
        if (hint > most && !(hint & SHARE_TIME_BIT)) {
            most = hint;
            best = rank;
        }
    }
    return best;
}

static enum steal_chance lane_steal_ranked(struct lane *thief, weir_time now, bool may_sleep)
{
    const struct helper *helper = thief->helper;
    if (!helper->board)
        return STEAL_NOTHING;
    int chosen = lane_choose_victim(thief);
    enum steal_chance best = chosen < 0 ? STEAL_NOTHING : lane_steal_rank(thief, chosen, may_sleep);
    for (int step = lane_has_rank(thief); step < helper->called && best != STEAL_NOW; step++) {
        if (helper_is_done(helper))
            break;
        int rank = lane_neighbour(thief, step % 2 ? (step + 1) / 2 : -step / 2);
        enum steal_chance chance =
            hint_chance(share_look(table_share(thief->table, rank), helper->round), now);
        if (chance == STEAL_NOW)
            chance = lane_steal_rank(thief, rank, may_sleep);
        best = MAXIMUM(best, chance);
    }
    return best;
}

/* A share off the list gains nothing until its lane steals again, and lists it again. */
static enum steal_chance lane_steal_listed(struct lane *thief)
{
    struct share_table *table = thief->table;
    /* Acquire: pairs with table_set_listed(). */
    if (atomic_get(&table->listed_count, ACQUIRE) == 0)
        return STEAL_NOTHING;
    enum steal_chance best = STEAL_NOTHING;
    lock_acquire(&table->lock);
    for (struct link *link = table->listed.first, *next; link && best != STEAL_NOW; link = next) {
        struct share *victim = CONTAINER_OF(link, struct share, link);
        next = link->next;
        if (atomic_get(&victim->round, RELAXED) != thief->helper->round)
            break;
        lock_acquire(&victim->lock);
        enum steal_chance chance = lane_steal_from(thief, victim);
        lock_release(&victim->lock);
        if (chance != STEAL_LATER)
            table_set_listed(table, victim, chance == STEAL_NOW);
        best = MAXIMUM(best, chance);
    }
    lock_release(&table->lock);
    return best;
}

static unsigned table_steals(struct share_table *table)
{
    /* Acquire: pairs with lane_receive(). */
    return atomic_get(&table->steals, ACQUIRE);
}

static void lane_await_list(struct lane *lane, unsigned steals)
{
    struct share_table *table = lane->table;
    unsigned count = atomic_get(&table->listed_count, RELAXED);
    for (weir_time start = clock_rough();
         count > 0 && table_steals(table) == steals &&
         atomic_get(&table->listed_count, RELAXED) == count &&
         !rough_elapsed(start, spin_once(), (weir_time)CHUNK_TIME);)
        continue;
}

bool lane_steal(struct lane *lane)
{
    struct helper *helper = lane->helper;
    helper_let_go(helper);
    for (weir_time start = lane->now, now = start; !helper_is_done(helper); now = spin_once()) {
        unsigned steals = table_steals(lane->table);
        enum steal_chance ranked =
            lane_steal_ranked(lane, now, rough_elapsed(start, now, SPIN_LONGEST));
        enum steal_chance listed = ranked == STEAL_NOW ? ranked : lane_steal_listed(lane);
        if (listed == STEAL_NOW)
            return true;
        if (listed == STEAL_LATER)
            lane_await_list(lane, steals);
        else if (ranked == STEAL_NOTHING && table_steals(lane->table) == steals)
            break;
    }
    return false;
}

void lane_revoke_claims(struct lane *lane)
{
    for (int rank = 1; rank < lane->helper->called; rank++) {
        struct share *share = table_share(lane->table, rank);
        lock_acquire(&share->lock);
        bool has_revoked = lane_revoke(lane, rank);
        uint64_t first = share->next, end = share->end;
        if (has_revoked) {
            share->end = first;
            share_set_hint(share);
        }
        lock_release(&share->lock);
        if (has_revoked && first < end)
            loop_note_skipped(lane->loop, first);
        if (has_revoked)
            helper_report_revoked(lane->helper, rank);
    }
}
