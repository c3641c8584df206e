/* loop_plan.c: how many workers a loop calls, judged by what its body cost last time. The plan
 * guides speed alone: every lane that it leaves out can still start from the offer. */
#include "loop/loop_plan.h"

#include "loop/loop_history.h"
#include "loop/loop_share.h"

struct call_plan {
    int count;         /* lanes to call through a board, with the caller's */
    bool defers_offer; /* no more are likely to help, or to come */
    float most_time;   /* if not 0: a loop that takes longer than this needs more */
};

static float loop_least_share(struct scheduler *scheduler, weir_time now)
{
    struct thread *thread = current_thread;
    if (!thread)
        return LEAST_SHARE_TIME;
    bool is_in_series = !rough_elapsed(thread->last_loop, now, 2 * SPIN_LONGEST);
    thread->last_loop = now;
    return is_in_series || idle_searching(idle_word(scheduler)) ? LEAST_SHARE_TIME : CHUNK_TIME;
}

static int round_down_to_power_of_two(int count)
{
    return 1 << (31 - __builtin_clz((unsigned)count));
}

/* `time` is what the indices would take on one lane, or 0 if that is unknown. */
static struct call_plan loop_plan(struct loop *loop, uint64_t indices, float time)
{
    struct scheduler *scheduler = &loop->pool->scheduler;
    float least_share = loop->least_share;
    if (time > 0 && time < 2 * least_share)
        return (struct call_plan){1, true, 2 * least_share};

    int active = scheduler_active(scheduler), limit = loop->helper_set.limit;
    int cpus = MINIMUM(active, scheduler->cpus);
    /* The loops around this one have probably called the other workers already. But if this
     * one has a chunk for every worker, it costs little to keep each a share until it is free. */
    int room = cpus;
    if (loop->outer && time < (float)cpus * CHUNK_TIME)
        room = MAXIMUM(cpus / loop->outer->width, 1);
    room = MINIMUM(room, forks_room(context_current()->fork_queue));
    uint64_t grains = loop->grain == 1 ? indices : (indices - 1) / loop->grain + 1;
    int count = (int)MINIMUM((uint64_t)MINIMUM(room, limit), grains);
    if (time > 0 && time < (float)count * least_share) {
        /* Rounded, so that a small change of cost does not move every share. */
        count = round_down_to_power_of_two((int)(time / least_share));
        return (struct call_plan){count, true, 2 * (float)count * least_share};
    }
    /* A thread that is waiting to join the caller watches no board, and needs the offer. */
    if (count < cpus || context_current()->theft)
        return (struct call_plan){count, false, 0};
    if (limit == count)
        return (struct call_plan){count, true, 0};
    bool is_brief = time > 0 && time < (float)TIME_SLICE;
    return (struct call_plan){count, is_brief, is_brief ? (float)TIME_SLICE : 0};
}

/* Gives the lane all the indices from `base` on, in a share that is listed in the loop's own table.
 */
static void loop_start_unranked(struct lane *lane, uint64_t base)
{
    struct loop *loop = lane->loop;
    struct share_table *table = lane->table = &loop->own_table;
    struct share *share = lane->share = &loop->first_share;
    atomic_set(&table->lock.state, LOCK_FREE, RELAXED);
    atomic_set(&table->steals, 0, RELAXED);
    atomic_set(&table->listed_count, 1, RELAXED);
    table->listed = (struct list){0};
    list_append(&table->listed, &share->link);
    share->is_listed = true;
    atomic_set(&share->lock.state, LOCK_FREE, RELAXED);
    atomic_set(&share->round, 0, RELAXED);
    share->next = base;
    share->end = loop->is_from_front ? base : loop->total;
    (void)lane_cut_chunk(lane);
}

static void loop_start_ranked(struct lane *lane, uint64_t base, struct board *board, int count)
{
    struct loop *loop = lane->loop;
    loop->layout = loop_lay_out(loop, base, count);
    lane->table = board->shares;
    lane->share = table_share(lane->table, 0);
    lane->helper->round = board_round(board) + 1;
    lane->helper->called = count;
    /* Lanes of the board's last round may still be looking at it. */
    lock_acquire(&lane->share->lock);
    share_open(lane->share, loop, lane->helper, 0);
    (void)lane_cut_chunk(lane);
    lock_release(&lane->share->lock);
}

static uint64_t loop_probe_size(uint64_t indices, int lanes, float cost)
{
    if (cost <= 0)
        return 1;
    uint64_t part = (lanes > 2 ? indices / (uint64_t)lanes : indices / 2) / RANGES_PER_LANE + 1;
    return cost * (float)part <= LEAST_SHARE_TIME ? part : (uint64_t)(LEAST_SHARE_TIME / cost) + 1;
}

struct board *loop_take_board(struct scheduler *scheduler)
{
    size_t table_size =
        sizeof(struct share_table) + (size_t)scheduler->worker_count * sizeof(struct share);
    return boards_take(scheduler->boards, scheduler->worker_count, table_size);
}

/* For a caller that is alone. Its first chunk is cut before any helper can see its share. */
static void loop_call(struct lane *lane, uint64_t base, float cost)
{
    struct loop *loop = lane->loop;
    struct scheduler *scheduler = &loop->pool->scheduler;
    uint64_t indices = loop->total - base;
    float time = loop->pace.interval ? 0 : cost * (float)indices;
    struct call_plan plan =
        loop->is_parallel ? loop_plan(loop, indices, time) : (struct call_plan){1, true, 0};
    struct worker_run audience =
        plan.count > 1 ? scheduler_audience(scheduler, plan.count) : (struct worker_run){0};
    struct board *board = audience.count > 1 ? loop_take_board(scheduler) : NULL;
    bool is_as_planned = plan.count == (board ? audience.count : 1);

    int64_t width = (int64_t)(loop->outer ? loop->outer->width : 1) * (board ? audience.count : 1);
    loop->width = (int)MINIMUM(width, WEIR_MAX_WORKERS);
    loop->has_brief_shares = time > 0 && time < (float)plan.count * CHUNK_TIME;
    loop->most_cost = is_as_planned ? REVIEW_MARGIN * plan.most_time / (float)indices : 0;
    loop->probe_size = loop_probe_size(indices, plan.count, cost);
    /* A loop that may have to stop promptly does not stake a whole range on its history. */
    loop->first_chunk = loop->body.range && loop->is_stoppable ? 1 : loop->probe_size;
    lane->size = lane->least = loop->first_chunk;
    atomic_set(&loop->front, base, RELAXED);
    if (board)
        loop_start_ranked(lane, base, board, audience.count);
    else
        loop_start_unranked(lane, base);
    if (!loop->is_parallel)
        return;
    helper_set_call(lane->helper, board, audience, plan.defers_offer && is_as_planned);
    /* Waking a helper is no part of the first chunk's cost. */
    if (board || !plan.defers_offer)
        lane->now = clock_rough();
}

void loop_start(struct lane *lane)
{
    struct loop *loop = lane->loop;
    lane->now = clock_rough();
    loop->recalled_cost = loop_recall_cost(loop->body.kind, loop->total);
    loop->least_share = loop_least_share(&loop->pool->scheduler, lane->now);
    loop_call(lane, 0, loop->recalled_cost);
}

static bool loop_skips_history(weir_time now)
{
    return (uint64_t)now % TIMED_ONE_IN != 0;
}

/* For a loop that is as short as expected so far. It runs the rest as one chunk, after one more
 * review halfway if it can afford that. */
static void loop_stay_alone(struct lane *lane)
{
    struct loop *loop = lane->loop;
    uint64_t left = loop->total - lane->to;
    bool is_worth_review = lane->to <= loop->total / RANGES_PER_LANE &&
                           loop->recalled_cost * (float)left > LEAST_REVIEWED_TIME;
    lane->size = lane->least = is_worth_review ? MAXIMUM(left / 2, 1) : UINT64_MAX;
    if (is_worth_review || loop->max_grain < loop->total)
        return;
    loop->most_cost = 0;
    lane->is_untimed = loop_skips_history(lane->now);
}

bool loop_review(struct lane *lane)
{
    struct loop *loop = lane->loop;
    bool is_ranked = lane->helper->board != NULL;
    if ((float)lane->time <= loop->most_cost * (float)MAXIMUM(lane->indices, loop->probe_size)) {
        if (!is_ranked && loop->most_cost * (float)loop->total < (float)TIME_SLICE)
            loop_stay_alone(lane);
        return false;
    }
    loop->most_cost = 0;
    if (is_ranked || loop_cutoff(loop) < loop->total || !helper_set_dismiss(lane->helper)) {
        helper_set_hurry(&loop->helper_set);
        return false;
    }
    uint64_t base = loop->is_from_front ? atomic_get(&loop->front, RELAXED) : lane->share->next;
    if (base < loop->total)
        loop_call(lane, base, (float)lane->time / (float)MAXIMUM(lane->indices, 1));
    return base < loop->total;
}
