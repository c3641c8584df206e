/* split.pml: lane_run_indices() in lib/loop/loop_lane.c against share_steal() and
 * share_split_chunk() in loop_share.c, whose names it keeps.
 *
 * The owner takes chunks of any size. Thieves act only under the lock, so one stands for any
 * number. Each index must run once, and each cut must be a whole number of grains. */

#define TOTAL 7
#define POSITION 0
#define STOP 1
#define EPOCH 2
#define LOCATIONS 3
#include "memory.pml"

#define MINIMUM(a, b) ((a) < (b) -> (a) : (b))
#define MAXIMUM(a, b) ((a) > (b) -> (a) : (b))
#define ROUND_DOWN(count) ((count) - (count) % grain)
#define ROUND_UP(offset, limit) MINIMUM(ROUND_DOWN((offset) + grain - 1), limit)

byte grain;
/* Under the lock. */
byte next, range_end = TOTAL;
bool chunk_started;
/* The set of indices that have run. */
byte ran;
#define RANGE(from, to) ((1 << (to)) - (1 << (from)))

inline run_indices(from, to) {
    d_step { assert(!(ran & RANGE(from, to))); ran = ran | RANGE(from, to) }
}

inline lane_take_chunk() {
    lock_acquire();
    atomic {
        select(chunk_end : 1 .. TOTAL);
        offset = next;
        chunk_end = MINIMUM(next + chunk_end * grain, range_end);
        next = chunk_end;
        chunk_started = (chunk_end - offset > grain)
    }
    store(OWNER, POSITION, offset, RELAXED);
    store(OWNER, STOP, chunk_end, RELAXED);
    lock_release(OWNER)
}

inline barrier_light() {
    if
    :: asymmetric
    :: else -> FAULT_POINT(light_fence, fence(OWNER))
    fi
}

inline lane_run_indices() {
    do
    :: store(OWNER, POSITION, offset + 1, RELAXED); barrier_light(); load(OWNER, EPOCH, seen);
        /* lane_step() keeps `stop` in a register. */
        if
        :: seen != epoch || offset >= stop -> epoch = seen; load(OWNER, STOP, stop)
        :: else
        fi;
        if
        :: offset >= stop && offset == chunk_end -> break
        :: offset >= stop && offset != chunk_end ->
            /* lane_chunk_has_ended() */
            lock_acquire(); load(OWNER, STOP, seen); lock_release(OWNER);
            if
            :: offset >= seen -> break
            :: else
            fi
        :: else
        fi;
        atomic { run_indices(offset, offset + 1); offset++; seen = 0 }
    od;
    atomic { stop = 0; epoch = 0; seen = 0 }
}

proctype owner() {
    byte offset, chunk_end, stop, epoch, seen;
    do
    :: lane_take_chunk();
        if
        :: offset == chunk_end -> break
        :: else -> lane_run_indices()
        fi
    od;
    assert(ran == RANGE(0, TOTAL))
}

inline share_split_chunk() {
    load(THIEF, STOP, stop);
    load(THIEF, POSITION, position);
    cut = ROUND_UP(position + (stop - MINIMUM(position, stop)) / 2, stop);
    if
    :: cut < stop ->
        store(THIEF, STOP, cut, RELAXED);
        load(THIEF, EPOCH, position);
        store(THIEF, EPOCH, FAULT_POINT(next_epoch, position + 1), FAULT_POINT(epoch_order, RELEASE));
        barrier_heavy(succeeded);
        if
        :: succeeded -> load(THIEF, POSITION, position)
        :: else -> position = stop
        fi;
        cut = MAXIMUM(cut, ROUND_UP(MINIMUM(position, stop), stop));
        store(THIEF, STOP, cut, RELAXED)
    :: else
    fi;
    if
    :: cut >= stop -> chunk_started = false
    :: else -> assert(cut % grain == 0); run_indices(cut, stop)
    fi
}

proctype thief() {
    byte stop, position, cut;
    bool succeeded;
end:
    do
    :: lock_acquire();
        if
        :: next < range_end ->
            cut = next + ROUND_DOWN((range_end - next) / 2);
            run_indices(cut, range_end);
            range_end = cut
        :: next == range_end && chunk_started -> share_split_chunk()
        :: else
        fi;
        d_step { stop = 0; position = 0; cut = 0; succeeded = false }
        lock_release(THIEF)
    od
}

init {
    atomic {
        select(grain : 1 .. 2);
        if
        :: asymmetric = true
        :: asymmetric = false
        fi;
        run owner();
        run thief()
    }
}
