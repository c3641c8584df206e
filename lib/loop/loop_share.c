/* loop_share.c: how indices pass from a share to its lane's chunks, and to a thief.
 * Every cut is a whole number of grains from the loop's start. */
#include "loop/loop_share.h"

#include "platform/barrier.h"

/* The first cut at or after `offset`, but no later than `end`. */
static uint64_t round_up_to_grain(const struct loop *loop, uint64_t offset, uint64_t end)
{
    uint64_t down = round_down_to_grain(loop, offset);
    return down == offset ? offset : down + MINIMUM(loop->grain, end - down);
}

struct layout loop_lay_out(const struct loop *loop, uint64_t first, int count)
{
    uint64_t length = loop->total - first;
    bool is_round = loop->grain == 1 && length / (uint64_t)count >= ROUND_COUNT * PARTS_PER_LANE;
    uint64_t unit = is_round ? ROUND_COUNT : loop->grain, units = (length - 1) / unit + 1;
    return (struct layout){first, unit, units / (uint64_t)count, units % (uint64_t)count};
}

static uint64_t layout_start(const struct layout *layout, uint64_t rank)
{
    return layout->base + (rank * layout->units + MINIMUM(rank, layout->longer)) * layout->unit;
}

void share_open(struct share *share, const struct loop *loop, const struct helper *helper, int rank)
{
    if (atomic_get(&share->round, RELAXED) == helper->round)
        return;
    share->next = share->end = share->chunk_started = 0;
    if (!loop->is_from_front) {
        share->next = layout_start(&loop->layout, (uint64_t)rank);
        share->end = rank + 1 < helper->called ? layout_start(&loop->layout, (uint64_t)rank + 1)
                                               : loop->total;
    }
    atomic_set(&share->hint, SHARE_STOCKED, RELAXED);
    /* Release: pairs with share_look(), which must not see the last round's hint. */
    atomic_set(&share->round, helper->round, RELEASE);
}

/* How many bits a number has. It must not be 0. */
static int bits_in(uint64_t number)
{
    return 64 - __builtin_clzll(number);
}

void share_set_hint(struct share *share)
{
    weir_time hint = share->chunk_started;
    if (share->next < share->end)
        hint = SHARE_STOCKED + MAXIMUM(bits_in(share->end - share->next) - share->least_bits, 0);
    /* Release: pairs with share_look(), so that whoever sees it empty sees where the indices went.
     */
    atomic_set(&share->hint, hint, RELEASE);
}

static uint64_t loop_chunk(const struct loop *loop, uint64_t from, uint64_t to, uint64_t size)
{
    return MINIMUM(loop_piece(loop, from, to, size), loop->max_grain);
}

/* Any index may be the first slow one. That must not keep a loop long past its timeout, nor leave
 * idle the lanes that its limit asks for. */
uint64_t loop_longest_range(const struct loop *loop)
{
    int limit = loop->options->limit;
    if (!loop->is_stoppable && limit <= 2)
        return UINT64_MAX;
    uint64_t even = loop->total / (uint64_t)MAXIMUM(limit, 2);
    return MAXIMUM(even / RANGES_PER_LANE, loop_shortest_range(loop));
}

/* Moves the loop's next chunk into an empty share. Returns whether the front may have more. */
static bool lane_take_front(struct lane *lane)
{
    struct loop *loop = lane->loop;
    /* Nobody steals until the front is used up, and whoever sees that must see this hint. Release
     * and acquire: each change of the front passes on the hints of those before. */
    atomic_set(&lane->share->hint, SHARE_STOCKED, RELAXED);
    uint64_t front = atomic_get(&loop->front, ACQUIRE);
    while (front < loop_cutoff(loop)) {
        uint64_t left = loop->total - front;
        uint64_t fair = MAXIMUM(left / 2 / (uint64_t)lane->helper->called, lane->least);
        uint64_t end = front + loop_chunk(loop, front, loop->total, MINIMUM(lane->size, fair));
        if (atomic_cas(&loop->front, &front, end, ACQ_REL)) {
            lane->share->next = front;
            lane->share->end = end;
            return true;
        }
    }
    return false;
}

/* A lane leaves half of its share for thieves, or else nothing. To steal a scrap would cost more in
 * cache misses than it saves, in this loop and again in the next. */
static uint64_t lane_chunk_size(const struct lane *lane, uint64_t left)
{
    if (!lane->loop->is_parallel)
        return lane->size;
    return left / 2 < lane->least ? left : MINIMUM(lane->size, left / 2);
}

bool lane_cut_chunk(struct lane *lane)
{
    const struct loop *loop = lane->loop;
    struct share *share = lane->share;
    bool is_from_front = FAULT_POINT(from_front, loop->is_from_front) &&
                         share->next == share->end && lane_take_front(lane);
    uint64_t left = share->end - share->next;
    uint64_t size = loop_chunk(loop, share->next, share->end,
                               is_from_front ? left : lane_chunk_size(lane, left));
    lane->from = share->next;
    lane->to = share->next += size;
    lane->has_more = size < left || is_from_front;
    /* At the very end of all 64 bits `position` wraps, and would mislead a thief. */
    bool can_split = size > loop->grain && lane->to < UINT64_MAX &&
                     (!loop->body.range || lane_range_end(lane, lane->from, lane->to) < lane->to);
    share->chunk_started = can_split ? lane->now | SHARE_TIME_BIT : SHARE_EMPTY;
    share->least_bits = (uint8_t)bits_in(lane->least);
    lane->is_in_view = can_split || size < left;
    atomic_set(&share->position, lane->from, RELAXED);
    atomic_set(&share->stop, lane->to, RELAXED);
    share_set_hint(share);
    return size > 0;
}

bool lane_take_chunk(struct lane *lane)
{
    if (!lane->helper->holds)
        return lane_cut_chunk(lane);
    lock_acquire(&lane->share->lock);
    bool has_chunk = lane_cut_chunk(lane);
    lock_release(&lane->share->lock);
    return has_chunk;
}

uint64_t lane_final_stop(struct lane *lane)
{
    lock_acquire(&lane->share->lock);
    uint64_t stop = atomic_get(&lane->share->stop, RELAXED);
    lock_release(&lane->share->lock);
    return stop;
}

void lane_drop(struct lane *lane)
{
    struct share *share = lane->share;
    lock_acquire(&share->lock);
    share->end = share->next;
    share->chunk_started = SHARE_EMPTY;
    share_set_hint(share);
    lock_release(&share->lock);
    lane->is_in_view = false;
}

/* The first offset that the owner has not announced, or `stop`. */
static uint64_t share_unannounced(struct share *share, uint64_t stop)
{
    uint64_t position = atomic_get(&share->position, RELAXED);
    return position < stop ? position + 1 : stop;
}

/* The owner stores `position`, the last index it is about to run, and then loads the epoch, and
 * `stop` if that has moved. The thief stores `stop`, moves the epoch, and loads `position` after a
 * heavy barrier. If they meet, the owner waits for the lock, and the thief leaves it what it had
 * announced. */
static bool share_split_chunk(struct share *victim, const struct loop *loop, uint64_t *from,
                              uint64_t *to)
{
    uint64_t stop = atomic_get(&victim->stop, RELAXED), first = share_unannounced(victim, stop);
    uint64_t cut = round_up_to_grain(loop, first + (stop - first) / 2, stop);
    if (cut < stop) {
        atomic_set(&victim->stop, cut, RELAXED);
        FAULT_POINT(announce_split, cancel_epoch_advance());
        first = FAULT_POINT(split_barrier, barrier_heavy())
                    ? FAULT_POINT(recheck_split, share_unannounced(victim, stop))
                    : stop;
        cut = MAXIMUM(cut, round_up_to_grain(loop, first, stop));
        atomic_set(&victim->stop, cut, RELAXED);
    }
    *from = cut;
    *to = stop;
    return cut < stop;
}

enum steal_chance hint_chance(weir_time hint, weir_time now)
{
    if (hint == SHARE_EMPTY)
        return STEAL_NOTHING;
    /* The chunk may have begun a little after `now` was read. */
    bool is_stale = rough_elapsed(hint - SPIN_LONGEST, now, 2 * SPIN_LONGEST);
    return !(hint & SHARE_TIME_BIT) || is_stale ? STEAL_NOW : STEAL_LATER;
}

enum steal_chance share_steal(struct share *victim, struct loop *loop, uint64_t *from, uint64_t *to)
{
    uint64_t cutoff = loop_cutoff(loop);
    if (victim->end > cutoff)
        victim->end = MAXIMUM(victim->next, round_up_to_grain(loop, cutoff, victim->end));
    if (victim->next < victim->end) {
        *to = victim->end;
        uint64_t half = (*to - victim->next) / 2;
        *from = victim->end = victim->next + round_down_to_cut(loop, victim->next, half);
        return STEAL_NOW;
    }
    enum steal_chance chance =
        cutoff > 0 ? hint_chance(victim->chunk_started, clock_rough()) : STEAL_NOTHING;
    if (chance == STEAL_NOW && !share_split_chunk(victim, loop, from, to))
        chance = STEAL_NOTHING;
    if (chance == STEAL_NOTHING)
        victim->chunk_started = SHARE_EMPTY;
    return chance;
}
