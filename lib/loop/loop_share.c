/* loop_share.c: how indices pass from a lane to its own chunks, and to other lanes.
 * Every cut is a whole number of grains from the loop's start. */
#include "loop/loop.h"

#include "base/spinner.h"
#include "platform/barrier.h"

/* A chunk that has run this long has met slow indices, and is worth a heavy barrier to split. */
#define STALE_CHUNK_TIME WEIR_US(40)

#define ROUND_COUNT UINT64_C(16)

static uint64_t round_down_to_grain(const struct loop *loop, uint64_t count)
{
    return loop->grain == 1 ? count : count - count % loop->grain;
}

/* How many of `count` indices go before a cut. A round number suits vectors and cache lines. */
static uint64_t round_down_to_cut(const struct loop *loop, uint64_t count)
{
    bool is_free = loop->grain == 1 && count >= 2 * ROUND_COUNT;
    return is_free ? count - count % ROUND_COUNT : round_down_to_grain(loop, count);
}

/* The first cut at or after `offset`, but no later than `end`. */
static uint64_t round_up_to_grain(const struct loop *loop, uint64_t offset, uint64_t end)
{
    uint64_t down = round_down_to_grain(loop, offset);
    return down == offset ? offset : down + MINIMUM(loop->grain, end - down);
}

bool lane_cut_chunk(struct lane *lane, uint64_t size, uint64_t least, weir_time now)
{
    const struct loop *loop = lane->loop;
    uint64_t left = lane->end - lane->next;
    /* Leave half for others, until that would be too little to be worth their taking. */
    if (loop->is_shared && left > least)
        size = MINIMUM(size, MAXIMUM(left / 2, least));
    size = size >= left ? left : MAXIMUM(round_down_to_cut(loop, size), loop->grain);
    size = MINIMUM(MINIMUM(size, loop->max_grain), left);
    lane->from = lane->next;
    lane->to = lane->next += size;
    lane->has_more = size < left;
    /* At the very end of all 64 bits `position` wraps, and would mislead a thief. */
    bool can_split = loop->index_body && size > loop->grain && lane->to < UINT64_MAX;
    lane->chunk_started = can_split ? now | 1 : 0;
    atomic_set(&lane->position, lane->from, RELAXED);
    atomic_set(&lane->stop, lane->to, RELAXED);
    return size > 0;
}

bool lane_take_chunk(struct lane *lane, uint64_t size, uint64_t least, weir_time now)
{
    if (!lane->loop->is_shared)
        return lane_cut_chunk(lane, size, least, now);
    lock_acquire(&lane->lock);
    bool has_chunk = lane_cut_chunk(lane, size, least, now);
    lock_release(&lane->lock);
    return has_chunk;
}

bool lane_chunk_has_ended(struct lane *lane, uint64_t offset)
{
    lock_acquire(&lane->lock);
    bool has_ended = offset >= atomic_get(&lane->stop, RELAXED);
    lock_release(&lane->lock);
    return has_ended;
}

void lane_drop(struct lane *lane)
{
    lock_acquire(&lane->lock);
    lane->end = lane->next;
    lane->chunk_started = 0;
    lock_release(&lane->lock);
}

/* The first offset that the owner has not announced, or `stop`. */
static uint64_t lane_unannounced(struct lane *lane, uint64_t stop)
{
    uint64_t position = atomic_get(&lane->position, RELAXED);
    return position < stop ? position + 1 : stop;
}

/* The owner stores `position`, the index it is about to run, and then loads `stop`. The thief
 * stores `stop`, and loads `position` after a heavy barrier. If they meet, the owner waits for the
 * lock, and the thief leaves it what it had announced. */
static bool lane_split_chunk(const struct loop *loop, struct lane *victim, struct lane *thief)
{
    uint64_t stop = atomic_get(&victim->stop, RELAXED), first = lane_unannounced(victim, stop);
    uint64_t cut = round_up_to_grain(loop, first + (stop - first) / 2, stop);
    if (cut < stop) {
        atomic_set(&victim->stop, cut, RELAXED);
        first = barrier_heavy() ? lane_unannounced(victim, stop) : stop;
        cut = MAXIMUM(cut, round_up_to_grain(loop, first, stop));
        atomic_set(&victim->stop, cut, RELAXED);
    }
    if (cut >= stop) {
        victim->chunk_started = 0;
        return false;
    }
    thief->next = cut;
    thief->end = stop;
    return true;
}

enum haul { HAUL_TAKEN, HAUL_NOTHING, HAUL_NOT_YET };

static enum haul lane_rob(struct loop *loop, struct lane *victim, struct lane *thief)
{
    uint64_t cutoff = loop_cutoff(loop);
    if (victim->end > cutoff)
        victim->end = MAXIMUM(victim->next, round_up_to_grain(loop, cutoff, victim->end));
    if (victim->next < victim->end) {
        thief->next = victim->next + round_down_to_cut(loop, (victim->end - victim->next) / 2);
        thief->end = victim->end;
        victim->end = thief->next;
        return HAUL_TAKEN;
    }
    if (!victim->chunk_started || cutoff == 0)
        return HAUL_NOTHING;
    if (!rough_elapsed(victim->chunk_started - 1, clock_rough(), STALE_CHUNK_TIME))
        return HAUL_NOT_YET;
    return lane_split_chunk(loop, victim, thief) ? HAUL_TAKEN : HAUL_NOTHING;
}

static void lane_set_listed(struct loop *loop, struct lane *lane, bool is_listed)
{
    if (lane->is_listed)
        list_remove(&loop->lanes, &lane->link);
    if (is_listed)
        list_append(&loop->lanes, &lane->link);
    lane->is_listed = is_listed;
    counter_add(&loop->changes, 1);
}

/* Needs the loop's lock. A lane off the list gains nothing until it robs another, and rejoins. */
static enum haul lane_rob_any(struct loop *loop, struct lane *thief)
{
    enum haul best = HAUL_NOTHING;
    for (struct link *link = loop->lanes.first, *next; link; link = next) {
        struct lane *victim = CONTAINER_OF(link, struct lane, link);
        next = link->next;
        lock_acquire(&victim->lock);
        enum haul haul = lane_rob(loop, victim, thief);
        lock_release(&victim->lock);
        if (haul == HAUL_NOT_YET) {
            best = haul;
            continue;
        }
        lane_set_listed(loop, victim, haul == HAUL_TAKEN);
        if (haul == HAUL_TAKEN) {
            lane_set_listed(loop, thief, true);
            return haul;
        }
    }
    return best;
}

/* Needs the loop's lock. */
static bool lane_take_front(struct loop *loop, struct lane *lane, uint64_t size)
{
    if (loop->front >= loop_cutoff(loop))
        return false;
    size = MAXIMUM(round_down_to_cut(loop, size), loop->grain);
    lane->next = loop->front;
    lane->end = loop->front += MINIMUM(MINIMUM(size, loop->max_grain), loop->total - loop->front);
    lane_set_listed(loop, lane, true);
    return true;
}

bool lane_refill(struct lane *lane, uint64_t size)
{
    struct loop *loop = lane->loop;
    for (;;) {
        lock_acquire(&loop->lock);
        lane_set_listed(loop, lane, false);
        enum haul haul = lane_take_front(loop, lane, size) ? HAUL_TAKEN : lane_rob_any(loop, lane);
        unsigned changes = atomic_get(&loop->changes, RELAXED);
        lock_release(&loop->lock);
        if (haul != HAUL_NOT_YET)
            return haul == HAUL_TAKEN;
        /* Without the locks, which the others need in order to finish. */
        for (weir_time start = clock_rough();
             atomic_get(&loop->changes, RELAXED) == changes &&
             !rough_elapsed(start, spin_once(), STALE_CHUNK_TIME / 4);)
            continue;
    }
}

void lane_unlist(struct lane *lane)
{
    lock_acquire(&lane->loop->lock);
    lane_set_listed(lane->loop, lane, false);
    lock_release(&lane->loop->lock);
}
