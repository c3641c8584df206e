/* memory.pml: two threads with store buffers, a lock, and membarrier. Define LOCATIONS first.
 *
 * A store waits in its thread's buffer, where only that thread sees it. Stores reach memory in any
 * order, except that none passes an earlier one to the same place, and a release passes none at
 * all. That is weaker than x86. Loads happen in program order, which is stronger than ARM. */

#define OWNER 0
#define THIEF 1
#define RELAXED false
#define RELEASE true
#define BUFFER_SIZE 4
#define LOCK LOCATIONS

/* tests/model/planted turns one FAULT_POINT into a KIND. */
#define FAULT_POINT(name, right) right
#define KIND_skipped(right) skip
#define KIND_relaxed(right) RELAXED
#define KIND_one_fewer(right) right - 1
#define KIND_reversed(right) REVERSED_##right
#define IN_ORDER(first, second) first; second
#define REVERSED_IN_ORDER(first, second) second; first

typedef Buffer {
    byte count;
    byte place[BUFFER_SIZE];
    byte value[BUFFER_SIZE];
    bool releases[BUFFER_SIZE]
}

byte memory[LOCATIONS + 1];
Buffer buffers[2];
hidden byte entry;

/* Whether the kernel has stopped doing the heavy side, and whether it ever did. */
bool withdrawn, asymmetric;

inline store(thread, where, what, order) {
    d_step {
        buffers[thread].count < BUFFER_SIZE;
        buffers[thread].place[buffers[thread].count] = where;
        buffers[thread].value[buffers[thread].count] = what;
        buffers[thread].releases[buffers[thread].count] = order;
        buffers[thread].count++
    }
}

inline load(thread, where, result) {
    d_step {
        result = memory[where];
        for (entry : 1 .. buffers[thread].count) {
            result = (buffers[thread].place[entry - 1] == where ->
                      buffers[thread].value[entry - 1] : result)
        }
        skip
    }
}

inline fence(thread) {
    buffers[thread].count == 0
}

/* Taking the lock does not empty the buffer, though on x86 it would. */
inline lock_acquire() {
    d_step { memory[LOCK] == 0; memory[LOCK] = 1 }
}

inline lock_release(thread) {
    store(thread, LOCK, 0, RELEASE)
}

/* barrier_heavy(). The owner runs on meanwhile, and passes a fence at some point in the call. */
inline barrier_heavy(succeeded) {
    fence(THIEF);
    if
    :: asymmetric -> FAULT_POINT(heavy_fence, fence(OWNER)); succeeded = true
    :: atomic { asymmetric -> withdrawn = true; asymmetric = false; succeeded = false }
    :: atomic { !asymmetric -> succeeded = !withdrawn }
    fi
}

#define DIFFERS(thread, slot, earlier) \
    (slot <= earlier || buffers[thread].place[slot] != buffers[thread].place[earlier])
#define MAY_COMMIT(thread, slot) \
    (slot < buffers[thread].count && (slot == 0 || !buffers[thread].releases[slot]) && \
     DIFFERS(thread, slot, 0) && DIFFERS(thread, slot, 1) && DIFFERS(thread, slot, 2))

inline commit(thread, slot) {
    d_step {
        MAY_COMMIT(thread, slot);
        memory[buffers[thread].place[slot]] = buffers[thread].value[slot];
        buffers[thread].count--;
        for (entry : slot + 1 .. buffers[thread].count) {
            buffers[thread].place[entry - 1] = buffers[thread].place[entry];
            buffers[thread].value[entry - 1] = buffers[thread].value[entry];
            buffers[thread].releases[entry - 1] = buffers[thread].releases[entry]
        }
        buffers[thread].place[buffers[thread].count] = 0;
        buffers[thread].value[buffers[thread].count] = 0;
        buffers[thread].releases[buffers[thread].count] = false
    }
}

active proctype hardware() {
end:
    do
    :: commit(OWNER, 0)
    :: commit(OWNER, 1)
    :: commit(OWNER, 2)
    :: commit(OWNER, 3)
    :: commit(THIEF, 0)
    :: commit(THIEF, 1)
    :: commit(THIEF, 2)
    :: commit(THIEF, 3)
    od
}
