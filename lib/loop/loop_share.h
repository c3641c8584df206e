/* loop_share.h: cuts a share into chunks, and gives part of it to a thief. */
#ifndef LOOP_LOOP_SHARE_H
#define LOOP_LOOP_SHARE_H

#include "loop/loop_state.h"

static inline uint64_t round_down_to_grain(const struct loop *loop, uint64_t count)
{
    return loop->grain == 1 ? count : count - count % loop->grain;
}

/* How many of the `count` indices that start at `from` go before a cut. */
static inline uint64_t round_down_to_cut(const struct loop *loop, uint64_t from, uint64_t count)
{
    bool is_free = loop->grain == 1 && count >= 2 * ROUND_COUNT;
    return is_free ? count - (from + count) % ROUND_COUNT : round_down_to_grain(loop, count);
}

/* The length of a piece of about `size` indices, from the front of [from, to). */
static ALWAYS_INLINE uint64_t loop_piece(const struct loop *loop, uint64_t from, uint64_t to,
                                         uint64_t size)
{
    uint64_t left = to - from;
    if (size >= left)
        return left;
    return LIKELY(loop->grain == 1)
               ? MAXIMUM(round_down_to_cut(loop, from, size), 1)
               : MINIMUM(MAXIMUM(round_down_to_grain(loop, size), loop->grain), left);
}

static inline uint64_t loop_shortest_range(const struct loop *loop)
{
    return MAXIMUM(loop->total / FINEST_PARTS, 1);
}

/* Where the range that starts at `from` ends, in the lane's chunk, which now ends at `to`.
 * Ranges halve towards the loop's end. However long a slow tail is, the range that first meets it
 * then holds at most half of it. A chunk that has been split is slow, and halves to its own end. */
static ALWAYS_INLINE uint64_t lane_range_end(const struct lane *lane, uint64_t from, uint64_t to)
{
    const struct loop *loop = lane->loop;
    uint64_t half = to < lane->to ? (to - from) / 2
                                  : MAXIMUM((loop->total - from) / 2, loop_shortest_range(loop));
    return from + loop_piece(loop, from, to, MINIMUM(half, loop->longest_range));
}

/* Divides the indices from `first` on among `count` lanes. */
struct layout loop_lay_out(const struct loop *loop, uint64_t first, int count);
uint64_t loop_longest_range(const struct loop *loop);
/* Needs the lock. Fills an initial share, unless that has been done in the helper's round. */
void share_open(struct share *share, const struct loop *loop, const struct helper *helper,
                int rank);
/* Each makes the lane's next chunk from its share, and returns false if there is none. The first
 * needs the lock, once others can see the share. */
bool lane_cut_chunk(struct lane *lane);
bool lane_take_chunk(struct lane *lane);
/* Where the chunk ends. A `stop` that is read without the lock may yet be raised again. */
uint64_t lane_final_stop(struct lane *lane);
/* Gives up all that the lane has left. */
void lane_drop(struct lane *lane);

enum steal_chance { STEAL_NOTHING, STEAL_LATER, STEAL_NOW };
/* What a hint promises, at that rough time. */
enum steal_chance hint_chance(weir_time hint, weir_time now);
/* Needs the victim's lock. Takes some of its indices, as [*from, *to). Then call share_set_hint. */
enum steal_chance share_steal(struct share *victim, struct loop *loop, uint64_t *from,
                              uint64_t *to);
void share_set_hint(struct share *share);

#endif
