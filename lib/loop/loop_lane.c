/* loop_lane.c: one lane: it runs chunks, times them, and sizes the next. */
#include "loop/loop.h"

#include "platform/barrier.h"

/* Long enough to hide a chunk's cost, and short enough to balance lanes. */
#define CHUNK_TIME 10000.0F
/* Near the end chunks halve, down to this. */
#define LEAST_CHUNK_TIME 700.0F
#define PROGRESS_LOOK_PERIOD WEIR_MS(20)
#define COARSE_CLOCK_LAG WEIR_MS(10)
enum { CHUNK_MOST_GROWTH = 16 };

/* What ended a chunk. */
enum ending { CHUNK_DONE, CHUNK_NOT_NEEDED, CHUNK_CANCELLED };

struct chunker {
    uint64_t size, least;
    uint64_t indices; /* in all its chunks so far, which took `time` */
    weir_time time, now;
    bool is_deferred;
};

static enum ending lane_check(struct lane *lane, uint64_t offset)
{
    struct loop *loop = lane->loop;
    if (offset >= loop_cutoff(loop))
        return CHUNK_NOT_NEEDED;
    if (LIKELY(!scope_verdict(loop->scope)))
        return CHUNK_DONE;
    /* Before its first index, a thief may have taken the whole chunk, and run it. */
    if (!lane_chunk_has_ended(lane, offset))
        loop_note_skipped(loop, offset);
    return CHUNK_CANCELLED;
}

static void lane_report(struct lane *lane)
{
    loop_report_progress(lane->loop, lane->unreported, false);
    lane->unreported = 0;
}

/* For a loop with a deadline, rate or progress callback. */
static enum ending lane_check_timed(struct lane *lane, uint64_t offset)
{
    struct loop *loop = lane->loop;
    weir_time now = clock_coarse();
    if (loop->options->on_progress && now >= lane->next_look) {
        lane->next_look = now + PROGRESS_LOOK_PERIOD;
        lane_report(lane);
    }
    if (loop->pace.interval && loop_await_pace(loop, offset))
        return CHUNK_DONE;
    /* Inside a chunk, the exact clock is read only once the deadline is near. */
    bool is_clear = offset != lane->from && offset < loop_cutoff(loop) &&
                    loop->scope->deadline - now > COARSE_CLOCK_LAG &&
                    !scope_may_be_flagged(loop->scope);
    return is_clear ? CHUNK_DONE : lane_check(lane, offset);
}

/* The usual inner loop, from an offset already checked. It returns the offset at which something
 * needs attention, and sets *status if that is what the body there returned. A lower cutoff moves
 * the epoch too. */
static ALWAYS_INLINE uint64_t lane_step(struct lane *lane, uint64_t begin, uint64_t offset,
                                        uint64_t epoch, int *status)
{
    int (*body)(int64_t, void *) = lane->loop->index_body;
    void *arg = lane->arg;
    uint64_t moved;
    START_CODE_LINE();
    do {
        int result = body((int64_t)(begin + offset), arg);
        if (UNLIKELY(result)) {
            *status = result;
            break;
        }
        atomic_set(&lane->position, ++offset, RELAXED);
        compiler_fence();
        /* A later epoch sets the top bit, which no offset here has, so one branch tests both. */
        moved = epoch - atomic_get(&cancel_epoch.count, RELAXED);
    } while (LIKELY((offset | moved) < atomic_get(&lane->stop, RELAXED)));
    return offset;
}

/* Beside a small body each instruction shows, and most loops begin at 0. */
static NOINLINE uint64_t lane_run_plainly(struct lane *lane, uint64_t offset, uint64_t epoch,
                                          int *status)
{
    uint64_t begin = (uint64_t)lane->loop->begin;
    return begin ? lane_step(lane, begin, offset, epoch, status)
                 : lane_step(lane, 0, offset, epoch, status);
}

/* Runs [offset, *to), or less, and leaves in *to how far it got. */
static enum ending lane_run_indices(struct lane *lane, uint64_t offset, uint64_t *to)
{
    struct loop *loop = lane->loop;
    /* With one lane there is nobody to split the chunk, and so no need for a barrier. */
    bool is_plain = !loop->is_timed && loop->total <= INT64_MAX &&
                    (barrier_is_asymmetric() || !loop->is_shared);
    while (offset < *to) {
        atomic_set(&lane->position, offset, RELAXED);
        barrier_light();
        if (offset >= atomic_get(&lane->stop, RELAXED) && lane_chunk_has_ended(lane, offset))
            break;
        uint64_t epoch = cancel_epoch_now();
        enum ending ending =
            loop->is_timed ? lane_check_timed(lane, offset) : lane_check(lane, offset);
        if (ending != CHUNK_DONE)
            return ending;
        int status = 0;
        if (is_plain) {
            offset = lane_run_plainly(lane, offset, epoch, &status);
        } else {
            status = loop->index_body(loop_index(loop, offset), lane->arg);
            lane->unreported++;
        }
        if (UNLIKELY(status))
            loop_note_status(loop, offset, status, false);
        offset += status || !is_plain;
    }
    *to = offset;
    return CHUNK_DONE;
}

static enum ending lane_run_range(struct lane *lane, uint64_t from, uint64_t to)
{
    struct loop *loop = lane->loop;
    enum ending ending = loop->is_timed ? lane_check_timed(lane, from) : lane_check(lane, from);
    if (ending != CHUNK_DONE)
        return ending;
    int status = loop->range_body(loop_index(loop, from), loop_index(loop, to), lane->arg);
    lane->unreported += to - from;
    if (UNLIKELY(status))
        loop_note_status(loop, from, status, false);
    return CHUNK_DONE;
}

static enum ending lane_run_chunk(struct lane *lane, uint64_t from, uint64_t *to)
{
    return lane->loop->range_body ? lane_run_range(lane, from, *to)
                                  : lane_run_indices(lane, from, to);
}

static uint64_t indices_in(float time, float cost, uint64_t most)
{
    float count = time / cost;
    return count < (float)most ? (uint64_t)count + 1 : most;
}

static void chunker_learn(struct chunker *chunker, uint64_t count)
{
    weir_time before = chunker->now;
    chunker->now = clock_rough();
    weir_time elapsed = MAXIMUM(chunker->now - before, 0);
    if (count == 0)
        return;
    chunker->indices += count;
    chunker->time += elapsed;
    float cost = (float)(elapsed + 1) / (float)count;
    uint64_t most = count < UINT64_MAX / CHUNK_MOST_GROWTH ? count * CHUNK_MOST_GROWTH : UINT64_MAX;
    chunker->size = indices_in(CHUNK_TIME, cost, MAXIMUM(most, chunker->size));
    chunker->least = indices_in(LEAST_CHUNK_TIME, cost, chunker->size);
}

/* False if the lane must end without a body. */
static bool lane_init_local(struct lane *lane, int index, uint64_t offset)
{
    struct loop *loop = lane->loop;
    void *local = NULL;
    if (lane_check(lane, offset) == CHUNK_CANCELLED)
        return false;
    int status = loop->options->local_init(index, loop->arg, &local);
    if (status)
        loop_note_status(loop, offset, status, true);
    lane->arg = local;
    return status == 0;
}

/* False when no lane has any index left to start. */
static bool lane_next_chunk(struct lane *lane, int index, struct chunker *chunker)
{
    while (!lane->has_more || !lane_take_chunk(lane, chunker->size, chunker->least, chunker->now)) {
        struct loop *loop = lane->loop;
        bool has_had_all = index == 0 && !(loop->options->from_front && loop->is_shared);
        if ((has_had_all && helper_set_dismiss(&loop->helper_set)) ||
            !lane_refill(lane, chunker->size))
            return false;
        lane->has_more = true;
        chunker->now = clock_rough();
    }
    return true;
}

/* A loop that was expected to be short runs on in one piece, unless it proves otherwise. */
static void chunker_defer(struct chunker *chunker, const struct lane *lane)
{
    const struct loop *loop = lane->loop;
    float left = (float)(loop->total - chunker->indices);
    /* The first chunk's time includes the loop's own start, so allow for some error. */
    weir_time time_left = 4 * (loop->forecast.ripe_at - chunker->now);
    if (time_left > 0 && (float)chunker->time * left < (float)time_left * (float)chunker->indices) {
        chunker->size = chunker->least = UINT64_MAX;
        return;
    }
    chunker->is_deferred = false;
    helper_set_hurry();
    chunker->now = clock_rough();
}

/* Returns whether local_init succeeded. */
static bool lane_work(struct lane *lane, int index, struct chunker *chunker)
{
    struct loop *loop = lane->loop;
    bool has_local = false;
    /* Lane 0 starts with a chunk. */
    for (bool has_chunk = index == 0; has_chunk || lane_next_chunk(lane, index, chunker);) {
        uint64_t to = lane->to;
        has_chunk = false;
        enum ending ending = CHUNK_CANCELLED;
        if (!loop->options->local_init || has_local ||
            (has_local = lane_init_local(lane, index, lane->from)))
            ending = lane_run_chunk(lane, lane->from, &to);
        if (ending == CHUNK_CANCELLED) {
            lane_unlist(lane);
            break;
        }
        if (ending == CHUNK_NOT_NEEDED)
            lane_drop(lane);
        else
            chunker_learn(chunker, to - lane->from);
        if (chunker->is_deferred && lane->has_more)
            chunker_defer(chunker, lane);
    }
    return has_local;
}

void loop_run_lane(struct helper_set *helper_set, int index)
{
    struct loop *loop = CONTAINER_OF(helper_set, struct loop, helper_set);
    struct lane own, *lane = index == 0 ? &loop->first_lane : &own;
    if (index != 0) {
        own = (struct lane){.loop = loop};
        context_current()->lane = index + 1;
    }
    lane->arg = loop->arg;
    lane->unreported = 0;
    lane->next_look = 0;

    struct chunker chunker = {.size = loop->first_chunk, .least = loop->first_chunk};
    chunker.is_deferred = index == 0 && loop->forecast.ripe_at;
    /* Waking a helper is no part of the first chunk's cost. */
    chunker.now = chunker.is_deferred ? loop->started : clock_rough();
    bool has_local = lane_work(lane, index, &chunker);
    if (loop->options->on_progress)
        lane_report(lane);
    if (has_local && loop->options->local_finish)
        loop_finish_local(loop, lane->arg);
    if (index == 0 && chunker.indices > 0)
        loop_remember_cost(loop, (float)(chunker.time + 1) / (float)chunker.indices);
}
