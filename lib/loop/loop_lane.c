/* loop_lane.c: one lane: it runs chunks, times them, and sizes the next. */
#include "loop/loop_lane.h"

#include "base/trace.h"
#include "loop/loop_history.h"
#include "loop/loop_outcome.h"
#include "loop/loop_plan.h"
#include "loop/loop_share.h"
#include "loop/loop_steal.h"

/* A lane may run the indices below `stop` for as long as the cancellation epoch stays the same. */
struct clearance {
    uint64_t epoch, stop;
};

static ALWAYS_INLINE enum ending lane_check(struct lane *lane, uint64_t offset)
{
    struct loop *loop = lane->loop;
    if (offset >= loop_cutoff(loop))
        return CHUNK_NOT_NEEDED;
    if (LIKELY(cancel_epoch_now() == loop->clear_at) || !scope_verdict(loop->attempt.scope))
        return CHUNK_DONE;
    /* Before its first index, a thief may have taken the whole chunk, and run it. */
    if (offset < lane_final_stop(lane))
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
        lane->next_look = now + COARSE_CLOCK_LAG;
        lane_report(lane);
    }
    if (loop->pace.interval && loop_await_pace(loop, offset))
        return CHUNK_DONE;
    /* In a chunk of quick indices, the exact clock is read only once the deadline is near. */
    bool is_clear = lane->to - lane->from > loop->grain && offset < loop_cutoff(loop) &&
                    loop->attempt.scope->deadline - now > COARSE_CLOCK_LAG &&
                    !scope_may_be_flagged(loop->attempt.scope);
    return is_clear ? CHUNK_DONE : lane_check(lane, offset);
}

static ALWAYS_INLINE enum ending lane_check_before(struct lane *lane, uint64_t offset)
{
    return lane->loop->is_timed ? lane_check_timed(lane, offset) : lane_check(lane, offset);
}

/* The usual inner loop, from an offset already checked. It returns the offset at which something
 * needs attention, and sets *status if that is what the body there returned. Whoever lowers `stop`
 * or the cutoff moves the epoch too, so that one word stands for all three. */
static ALWAYS_INLINE uint64_t lane_step(struct lane *lane, uint64_t begin, uint64_t offset,
                                        struct clearance clear, int *status)
{
    int (*body)(int64_t, void *) = lane->loop->body.index;
    void *arg = lane->arg;
    struct share *share = lane->share;
    START_CODE_LINE();
    do {
        int result = body((int64_t)(begin + offset), arg);
        if (UNLIKELY(result)) {
            *status = result;
            break;
        }
        atomic_set(&share->position, ++offset, RELAXED);
        compiler_fence();
    } while (LIKELY(atomic_get(&cancel_epoch.count, RELAXED) == clear.epoch) &&
             LIKELY(offset < clear.stop));
    return offset;
}

/* Beside a small body each instruction shows, and most loops begin at 0. */
static NOINLINE uint64_t lane_run_plainly(struct lane *lane, uint64_t offset,
                                          struct clearance clear, int *status)
{
    uint64_t begin = (uint64_t)lane->loop->begin;
    return begin ? lane_step(lane, begin, offset, clear, status)
                 : lane_step(lane, 0, offset, clear, status);
}

/* Runs [offset, *to), or less, and leaves in *to how far it got. */
static enum ending lane_run_indices(struct lane *lane, uint64_t offset, uint64_t *to)
{
    struct loop *loop = lane->loop;
    /* With one lane there is nobody to split the chunk, and so no need for a barrier. */
    bool is_plain = !loop->is_timed && (barrier_is_asymmetric() || !loop->is_parallel);
    while (offset < *to) {
        atomic_set(&lane->share->position, offset, RELAXED);
        barrier_light();
        /* The epoch first: pairs with share_split_chunk(), which moves it last. */
        struct clearance clear = {.epoch = cancel_epoch_now()};
        clear.stop = atomic_get(&lane->share->stop, RELAXED);
        if (offset >= clear.stop && offset >= lane_final_stop(lane))
            break;
        enum ending ending = lane_check_before(lane, offset);
        if (ending != CHUNK_DONE)
            return ending;
        int status = 0;
        if (is_plain) {
            offset = lane_run_plainly(lane, offset, clear, &status);
        } else {
            status = loop->body.index(loop_index(loop, offset), lane->arg);
            lane->unreported++;
        }
        if (UNLIKELY(status))
            loop_note_status(loop, offset, status, false);
        offset += status || !is_plain;
    }
    *to = offset;
    return CHUNK_DONE;
}

/* The same for a range body. */
static enum ending lane_run_ranges(struct lane *lane, uint64_t from, uint64_t *to)
{
    struct loop *loop = lane->loop;
    while (from < *to) {
        uint64_t end = lane_range_end(lane, from, *to);
        if (UNLIKELY(!lane_announce(lane, end - 1))) {
            if (FAULT_POINT(range_split, atomic_get(&lane->share->stop, RELAXED) < *to)) {
                *to = lane_final_stop(lane);
                continue;
            }
            enum ending ending = lane_check_before(lane, from);
            if (ending != CHUNK_DONE)
                return ending;
            lane->unreported += end - from;
        }
        int status = loop->body.range(loop_index(loop, from), loop_index(loop, end), lane->arg);
        if (UNLIKELY(status))
            loop_note_status(loop, from, status, false);
        from = end;
    }
    return CHUNK_DONE;
}

static enum ending lane_run_chunk(struct lane *lane, uint64_t from, uint64_t *to)
{
    const struct loop *loop = lane->loop;
    if (loop->body.index)
        return lane_run_indices(lane, from, to);
    if (loop->body.range)
        return lane_run_ranges(lane, from, to);
    lane->admitted = from;
    lane->ending = CHUNK_DONE;
    loop->body.sweep(lane, lane->arg);
    *to = lane->admitted;
    return lane->ending;
}

/* A wavefront's bodies may spin for a lower index, so the monitor must see how long they take. */
static void lane_show_wavefront(const struct lane *lane, int change)
{
    struct pool_thread *self = current_pool_thread();
    if (self) {
        atomic_set(&self->wavefront_moved, lane->now, RELAXED);
        counter_add(&self->wavefront_lanes, change);
    }
}

static uint64_t indices_in(float time, float cost, uint64_t most)
{
    float count = time / cost;
    return count < (float)most ? (uint64_t)count + 1 : most;
}

static void lane_learn(struct lane *lane, uint64_t count)
{
    weir_time before = lane->now;
    lane->now = clock_rough();
    weir_time elapsed = MAXIMUM(lane->now - before, 0);
    if (count == 0)
        return;
    lane->indices += count;
    lane->time += elapsed;
    float cost = (float)(elapsed + 1) / (float)count;
    /* With from_front, all lanes take their chunks from one word, and must not queue for it. */
    float front_time =
        lane->loop->is_from_front ? LEAST_SHARE_TIME * (float)lane->helper->called : 0;
    uint64_t most = count < UINT64_MAX / CHUNK_MOST_GROWTH ? count * CHUNK_MOST_GROWTH : UINT64_MAX;
    lane->size = indices_in(MAXIMUM(CHUNK_TIME, front_time), cost, MAXIMUM(most, lane->size));
    lane->least = indices_in(2 * LEAST_SHARE_TIME, cost, lane->size);
}

/* Runs local_init before the lane's first body. */
static enum ending lane_init_local(struct lane *lane, bool *has_local)
{
    struct loop *loop = lane->loop;
    void *local = NULL;
    enum ending ending = lane_check(lane, lane->from);
    if (ending != CHUNK_DONE)
        return ending;
    int status = loop->options->local_init(lane->helper->lane, loop->arg, &local);
    if (status)
        loop_note_status(loop, lane->from, status, true);
    lane->arg = local;
    *has_local = status == 0;
    return status ? CHUNK_CANCELLED : CHUNK_DONE;
}

/* Leaves the share empty, and off the list. */
static void lane_close_share(struct lane *lane)
{
    if (lane->is_in_view)
        lane_drop(lane);
    if (!lane_has_rank(lane))
        lane_set_listed(lane, false);
}

/* Cuts the next chunk from the lane's own share, which goes on where the last one ended. */
static bool lane_continue(struct lane *lane)
{
    bool reviews = lane->helper->lane == 0 && lane->loop->most_cost > 0;
    return lane->has_more && ((reviews && loop_review(lane)) || lane_take_chunk(lane));
}

NOINLINE bool lane_admits_slowly(struct lane *lane, uint64_t index)
{
    if (index == lane->to) {
        if (!lane->has_more)
            return false;
        lane_learn(lane, index - lane->from);
        lane->from = index;
        if (!lane_continue(lane))
            return false;
        if (lane_announce(lane, index))
            return true;
    }
    bool is_stolen = index >= atomic_get(&lane->share->stop, RELAXED) &&
                     FAULT_POINT(sweep_split, index >= lane_final_stop(lane));
    if (!is_stolen)
        lane->ending = lane_check_before(lane, index);
    return !is_stolen && lane->ending == CHUNK_DONE;
}

/* False when no lane has any index left to start. The lane may then have no hold. */
static bool lane_next_chunk(struct lane *lane)
{
    struct helper *helper = lane->helper;
    if (lane_continue(lane))
        return true;
    if (helper->lane == 0 && !helper->board && helper_set_dismiss(helper))
        return false;
    if (lane->is_untimed)
        lane_learn(lane, lane->to - lane->from);
    lane->is_untimed = false;
    lane_close_share(lane);
    return lane_steal(lane);
}

/* Runs the chunk that the lane has, and all that it can get. Returns whether local_init succeeded.
 */
static bool lane_run_chunks(struct lane *lane)
{
    struct loop *loop = lane->loop;
    bool has_local = false;
    do {
        uint64_t to = lane->to;
        enum ending ending = CHUNK_DONE;
        if (UNLIKELY(loop->has_callbacks) && loop->options->local_init && !has_local)
            ending = lane_init_local(lane, &has_local);
        if (UNLIKELY(loop->is_in_wavefront))
            lane_show_wavefront(lane, 1);
        if (ending == CHUNK_DONE)
            ending = lane_run_chunk(lane, lane->from, &to);
        if (UNLIKELY(loop->is_in_wavefront))
            lane_show_wavefront(lane, -1);
        if (ending == CHUNK_CANCELLED) {
            lane_close_share(lane);
            if (lane->helper->lane == 0)
                FAULT_POINT(revoke_claims, lane_revoke_claims(lane));
            break;
        }
        if (ending == CHUNK_NOT_NEEDED)
            lane_drop(lane);
        else if (!lane->is_untimed)
            lane_learn(lane, to - lane->from);
    } while (lane_next_chunk(lane));
    return has_local;
}

/* For a lane of a loop with callbacks, which has kept its hold. */
static void lane_finish_callbacks(struct lane *lane, bool has_local)
{
    struct loop *loop = lane->loop;
    if (loop->options->on_progress)
        lane_report(lane);
    if (has_local && loop->options->local_finish)
        loop_finish_local(loop, lane->arg);
}

void loop_run_first_lane(struct loop *loop)
{
    struct helper caller;
    struct lane lane = {.helper = &caller, .loop = loop, .arg = loop->arg};
    struct span span;
    bool is_traced = trace_is_on();
    if (UNLIKELY(is_traced))
        span_begin(&span, EVENT_LOOP, loop->options->name);
    helper_set_begin(&loop->helper_set, &caller);
    loop_start(&lane);
    bool has_local = lane_run_chunks(&lane);
    if (loop->has_callbacks) {
        helper_let_go(&caller);
        lane_finish_callbacks(&lane, has_local);
    }
    if (UNLIKELY(is_traced))
        span_end(&span);
    if (lane.indices > 0 && !lane.is_untimed)
        loop_remember_cost(loop, (float)(lane.time + 1) / (float)lane.indices);
    helper_set_join(&caller);
}

/* Returns whether the helper has a first chunk, from its initial share or from the loop's front. */
static bool lane_open(struct lane *lane, struct share *own_share)
{
    const struct helper *helper = lane->helper;
    struct loop *loop = lane->loop;
    lane->table = helper->board ? helper->board->shares : &loop->own_table;
    if (lane_has_rank(lane)) {
        lane->share = table_share(lane->table, helper->lane);
    } else {
        *own_share = (struct share){.round = helper->round};
        lane->share = own_share;
        if (!loop->is_from_front)
            return false;
        /* With this hint, no thief takes it off the list before the front is used up. */
        atomic_set(&own_share->hint, SHARE_STOCKED, RELAXED);
        lane_set_listed(lane, true);
    }
    lock_acquire(&lane->share->lock);
    share_open(lane->share, loop, helper, helper->lane);
    bool has_chunk = lane_cut_chunk(lane);
    lock_release(&lane->share->lock);
    if (!has_chunk)
        lane_close_share(lane);
    return has_chunk;
}

void loop_run_lane(struct helper *helper)
{
    struct loop *loop = CONTAINER_OF(helper->set, struct loop, helper_set);
    struct lane lane = {.helper = helper,
                        .loop = loop,
                        .size = loop->first_chunk,
                        .least = loop->first_chunk,
                        .now = clock_rough(),
                        .arg = loop->arg};
    struct share own_share;
    struct span span;
    bool is_traced = trace_is_on(), has_callbacks = loop->has_callbacks;
    if (UNLIKELY(is_traced))
        span_begin(&span, EVENT_LOOP, loop->options->name);
    if (has_callbacks)
        helper_stay(helper);
    if (!loop->body.sweep)
        context_current()->lane = helper->lane + 1;
    bool has_local = (lane_open(&lane, &own_share) || lane_steal(&lane)) && lane_run_chunks(&lane);
    if (has_callbacks)
        lane_finish_callbacks(&lane, has_local);
    if (UNLIKELY(is_traced))
        span_end(&span);
}
