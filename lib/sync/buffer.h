/* buffer.h: a channel's items, and the locks on its two ends.
 *
 * The items lie in a ring. Each end has a position, which counts up to twice the capacity
 * and starts again, so that a full ring differs from an empty one.
 *
 * A narrow buffer has one lock, on the same cache line as its positions and first item, since its
 * ends can seldom work at once anyway. A wide one has a lock and a line for each end, so that a
 * sender and a receiver can run at once. Only the holder of an end's lock moves that end. It fills
 * or empties a place in the ring first, and then stores its position with release order. The other
 * end reads that with acquire order, so it touches a place only after this end is done with it. It
 * remembers how far that lets it go, and reads again only on getting there. A stale position only
 * hides places, and cannot be stale for a caller that is ordered after the move, or that holds both
 * locks.
 *
 * Whoever wants both locks waits for the receiving end's first. */
#ifndef SYNC_BUFFER_H
#define SYNC_BUFFER_H

#include "platform/lock.h"

#include <string.h>

/* Arrays of two are indexed by `sends`. */
struct buffer_end {
    OWN_CACHE_LINE struct lock lock;
    ATOMIC(uint32_t) position;
    uint32_t limit;    /* the position at which it must look at the other end again */
    bool is_streaming; /* the last look that gained it any places gained it several */
};

/* The ring follows it in memory: at once if it is narrow, and after the two ends if it is wide. */
struct buffer {
    uint32_t item_size, capacity;
    struct lock lock;              /* if it is narrow */
    ATOMIC(uint32_t) positions[2]; /* the same */
    bool is_wide;
    /* The channel's own, which fit here without pushing the first item off the line. */
    bool is_closed;
    uint16_t generation;
};

static inline bool buffer_would_be_wide(size_t item_size, size_t capacity)
{
    return capacity > 1 && item_size * capacity > CACHE_LINE;
}

/* How many bytes must follow the record, at most. */
static inline size_t buffer_room(size_t item_size, size_t capacity)
{
    size_t ends = CACHE_SPAN + 2 * sizeof(struct buffer_end);
    return item_size * capacity + (buffer_would_be_wide(item_size, capacity) ? ends : 0);
}

/* With 2, where a wide buffer's ring begins. */
static ALWAYS_INLINE struct buffer_end *buffer_end(struct buffer *buffer, int sends)
{
    char *after = (char *)(buffer + 1);
    return (struct buffer_end *)(void *)(after + -(uintptr_t)after % CACHE_SPAN) + sends;
}

static inline void buffer_init(struct buffer *buffer, size_t item_size, size_t capacity)
{
    *buffer = (struct buffer){.item_size = (uint32_t)item_size,
                              .capacity = (uint32_t)capacity,
                              .is_wide = buffer_would_be_wide(item_size, capacity)};
    for (int sends = 0; sends < 2 && buffer->is_wide; sends++)
        *buffer_end(buffer, sends) = (struct buffer_end){.limit = 0};
}

static ALWAYS_INLINE struct lock *buffer_end_lock(struct buffer *buffer, bool sends)
{
    return buffer->is_wide ? &buffer_end(buffer, sends)->lock : &buffer->lock;
}

/* Needs this end's lock, and may let go of it meanwhile. Returns with both. */
static ALWAYS_INLINE void buffer_lock_other_end(struct buffer *buffer, bool sends)
{
    if (!buffer->is_wide || (sends && lock_try(buffer_end_lock(buffer, false))))
        return;
    if (sends) {
        lock_release_lightly(buffer_end_lock(buffer, true));
        lock_acquire_lightly(buffer_end_lock(buffer, false));
    }
    lock_acquire_lightly(buffer_end_lock(buffer, true));
}

static inline void buffer_lock(struct buffer *buffer)
{
    lock_acquire_lightly(buffer_end_lock(buffer, false));
    buffer_lock_other_end(buffer, false);
}

static ALWAYS_INLINE void buffer_unlock(struct buffer *buffer)
{
    struct lock *last = buffer_end_lock(buffer, false);
    if (buffer->is_wide)
        lock_release_lightly(buffer_end_lock(buffer, true));
    lock_release_lightly(last);
}

static ALWAYS_INLINE ATOMIC(uint32_t) * buffer_position(struct buffer *buffer, bool sends)
{
    return buffer->is_wide ? &buffer_end(buffer, sends)->position : &buffer->positions[sends];
}

/* The position that this end may reach. */
static ALWAYS_INLINE uint32_t buffer_limit(struct buffer *buffer, bool sends)
{
    /* Acquire: pairs with buffer_move(). */
    uint32_t other =
        atomic_get(buffer_position(buffer, !sends), FAULT_POINT(buffer_looks, ACQUIRE));
    if (!sends)
        return other;
    return other < buffer->capacity ? other + buffer->capacity : other - buffer->capacity;
}

static ALWAYS_INLINE uint32_t buffer_next(const struct buffer *buffer, uint32_t position)
{
    return position == 2 * buffer->capacity - 1 ? 0 : position + 1;
}

/* Whether there is room, or an item. Without the end's lock it is only a hint. */
static ALWAYS_INLINE bool buffer_seems_ready(struct buffer *buffer, bool sends)
{
    return atomic_get(buffer_position(buffer, sends), RELAXED) != buffer_limit(buffer, sends);
}

/* The same, for the holder of the end's lock, who must call it before each move. */
static ALWAYS_INLINE bool buffer_is_ready(struct buffer *buffer, bool sends)
{
    if (!buffer->is_wide)
        return buffer_seems_ready(buffer, sends);
    struct buffer_end *end = buffer_end(buffer, sends);
    uint32_t position = atomic_get(&end->position, RELAXED);
    if (LIKELY(position != end->limit))
        return true;
    end->limit = buffer_limit(buffer, sends);
    if (position == end->limit)
        return false;
    end->is_streaming = end->limit != buffer_next(buffer, position);
    return true;
}

/* Needs the end's lock. */
static inline bool buffer_is_streaming(struct buffer *buffer, bool sends)
{
    return buffer->is_wide && buffer_end(buffer, sends)->is_streaming;
}

static ALWAYS_INLINE void buffer_copy(const struct buffer *buffer, void *to, const void *from)
{
    if (buffer->item_size == sizeof(void *)) /* the commonest, which then needs no call */
        memcpy(to, from, sizeof(void *));
    else
        memcpy(to, from, buffer->item_size);
}

/* The next lock would otherwise wait for each new line to come from the other end's CPU. This takes
 * only lines that the other end is known to be done with. */
static ALWAYS_INLINE void buffer_prefetch(struct buffer *buffer, bool sends, uint32_t position,
                                          const char *place)
{
    uint32_t limit = buffer_end(buffer, sends)->limit;
    uint32_t lap_end = position < buffer->capacity ? buffer->capacity : 2 * buffer->capacity;
    size_t items = (limit > position ? MINIMUM(limit, lap_end) : lap_end) - position;
    if (items * buffer->item_size < CACHE_SPAN + CACHE_LINE)
        return;
    if (sends)
        PREFETCH_TO_WRITE(place + CACHE_SPAN);
    else
        PREFETCH(place + CACHE_SPAN);
}

/* Copies the item in, or out. */
static ALWAYS_INLINE void buffer_move(struct buffer *buffer, bool sends, void *item)
{
    ATOMIC(uint32_t) *own = buffer_position(buffer, sends);
    uint32_t position = atomic_get(own, RELAXED);
    size_t index = position < buffer->capacity ? position : position - buffer->capacity;
    char *ring = buffer->is_wide ? (char *)buffer_end(buffer, 2) : (char *)(buffer + 1);
    char *place = ring + index * buffer->item_size;
    if (buffer->is_wide)
        buffer_prefetch(buffer, sends, position, place);
    buffer_copy(buffer, sends ? place : item, sends ? item : place);
    /* Release: pairs with buffer_limit(). */
    atomic_set(own, buffer_next(buffer, position), FAULT_POINT(buffer_moves, RELEASE));
}

#endif
