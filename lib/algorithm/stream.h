/* stream.h: where each of a pipeline's items is, and which call can be made next.
 *
 * Reading is stage 0, and writing is the last. An item is ready for a parallel stage as soon as it
 * has left the one before, and for an in-order stage once the item before it has also left that
 * stage. Nothing here locks, waits or calls the program. */
#ifndef ALGORITHM_STREAM_H
#define ALGORITHM_STREAM_H

#include "algorithm/algorithm.h"

struct stage {
    int (*fn)(void *item, void *arg);
    bool in_order;
    uint64_t next_sequence; /* if it is in order: the item that it takes next */
    weir_time time_taken;   /* rough, since the last estimate */
};

/* The right to run a parallel stage. There are `limit` of them, and weir_lane returns the number.
 */
struct lane_number {
    struct lane_number *next_free;
    int number;
};

struct item_record {
    struct link link;       /* in `held` or `unused` */
    struct link ready_link; /* while it is ready and no lane has it */
    uint64_t sequence;
    int stage; /* the one that it is in, or waits for */
    /* No more numbers can be in use than there are records, so each new record brings one. */
    struct lane_number lane_number;
    _Alignas(VALUE_ALIGNMENT) char item[];
};

/* One call of a stage. A read's record is NULL if a new one must be made for it. */
struct stage_call {
    int stage;
    struct item_record *record;
    struct lane_number *lane_number; /* for a parallel stage, if the stream hands them out */
};

struct stream {
    struct stage *stages;
    int stage_count;
    int most_numbers; /* 0 if each lane has a number of its own */
    int64_t room;     /* how many more items the window may hold */

    bool is_reading;
    bool has_ended;   /* nothing more will be read */
    bool has_failed;  /* no more calls will be made */
    struct list held; /* in read order */
    struct list
        unused; /* records are made on demand, so a wide window costs nothing until it fills */
    struct list ready_in_order, ready_in_parallel;
    struct lane_number *free_numbers;
    int numbers_made;
};

static inline struct item_record *item_record_of(struct link *link)
{
    return link ? CONTAINER_OF(link, struct item_record, link) : NULL;
}

static inline bool stream_is_over(const struct stream *stream)
{
    return stream->has_failed || (stream->has_ended && list_is_empty(&stream->held));
}

/* Whether stream_take would succeed. */
bool stream_has_call(const struct stream *stream);
/* Chooses a call. Items that are ready come before a read, which might wait for long. */
bool stream_take(struct stream *stream, bool may_read, struct stage_call *call);
/* Records a call's status. Returns true if it has changed the call to the same item's next one. */
bool stream_advance(struct stream *stream, struct stage_call *call, int status);

#endif
