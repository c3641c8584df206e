/* loop_share.h: cuts a share into chunks, and gives part of it to a thief. */
#ifndef LOOP_LOOP_SHARE_H
#define LOOP_LOOP_SHARE_H

#include "loop/loop_state.h"

/* Divides the indices from `first` on among `count` lanes. */
struct layout loop_lay_out(const struct loop *loop, uint64_t first, int count);
/* Where the range that starts at `from` ends, in the lane's chunk, which now ends at `to`. */
uint64_t lane_range_end(const struct lane *lane, uint64_t from, uint64_t to);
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
