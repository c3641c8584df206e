/* idle.c: the steps of the protocol in idle.h. The static functions need the lock. */
#include "workers/idle.h"

#include "hardware/placement.h"

static struct sleeper *sleeper_of_link(struct link *link)
{
    return link ? CONTAINER_OF(link, struct sleeper, link) : NULL;
}

static struct list *idle_line(struct idle *idle, int priority)
{
    return &idle->lines[priority - WEIR_LOW];
}

static void idle_note_line_priority(struct idle *idle)
{
    int priority = NOT_IN_LINE + LINE_COUNT;
    while (priority > NOT_IN_LINE && list_is_empty(idle_line(idle, priority)))
        priority--;
    if (priority != atomic_get(&idle->line_priority, RELAXED))
        atomic_set(&idle->line_priority, priority, RELAXED);
}

static void idle_unlist_thread(struct idle *idle, struct sleeper *sleeper)
{
    if (sleeper->parked_in)
        list_remove(sleeper->parked_in, &sleeper->link);
    sleeper->parked_in = NULL;
    if (atomic_get(&sleeper->is_in_line, RELAXED)) {
        /* Release: pairs with idle_leave_line(). */
        atomic_set(&sleeper->is_in_line, false, RELEASE);
        idle_note_line_priority(idle);
    }
}

static bool sleeper_is_free(struct sleeper *sleeper, uint64_t suspended)
{
    return suspended == 0 && !sleeper->is_shared && !sleeper_expects_mail(sleeper);
}

static bool idle_worker_is_idle(struct idle *idle, int worker)
{
    return worker != NO_WORKER && idle->workers[worker].is_idle;
}

static int idle_worker_of_link(const struct idle *idle, struct link *link)
{
    return link ? (int)(CONTAINER_OF(link, struct idle_worker, link) - idle->workers) : NO_WORKER;
}

static struct sleeper *idle_resident(struct idle *idle, int worker)
{
    return atomic_get(&idle->workers[worker].resident, RELAXED);
}

static bool idle_home_is_idle(struct idle *idle, struct sleeper *sleeper)
{
    return idle_worker_is_idle(idle, atomic_get(&sleeper->home, RELAXED));
}

static void idle_leave_home(struct idle *idle, struct sleeper *sleeper)
{
    int home = atomic_get(&sleeper->home, RELAXED);
    if (home != NO_WORKER)
        atomic_set(&idle->workers[home].resident, NULL, RELAXED);
    atomic_set(&sleeper->home, NO_WORKER, RELAXED);
    if (sleeper->parked_in == &idle->free_threads) {
        list_remove(&idle->free_threads, &sleeper->link);
        list_prepend(&idle->free_threads, &sleeper->link);
    }
}

/* Gives the thread a worker that no thread holds, and that is not listed as idle. */
static void idle_assign(struct idle *idle, struct sleeper *sleeper, int index)
{
    /* Release: these pair with idle_keeper() and carry_pick_up(). */
    atomic_set(&idle->workers[index].holder, sleeper, RELEASE);
    atomic_set(&sleeper->worker, index, RELEASE);
    idle_unlist_thread(idle, sleeper);
}

static int idle_unassign(struct idle *idle, struct sleeper *sleeper)
{
    int index = atomic_get(&sleeper->worker, RELAXED);
    atomic_set(&sleeper->worker, NO_WORKER, RELAXED);
    atomic_set(&idle->workers[index].holder, NULL, RELAXED);
    return index;
}

/* Lists a worker that no thread holds, if it is active. `leaving` is taken from the word. */
static void idle_list_worker(struct idle *idle, int index, unsigned leaving, bool has_free_resident)
{
    struct idle_worker *worker = &idle->workers[index];
    worker->is_idle = index < atomic_get(&idle->active, RELAXED);
    if (worker->is_idle)
        (has_free_resident ? list_append : list_prepend)(&idle->idle_workers, &worker->link);
    (void)atomic_add(&idle->word, (worker->is_idle ? IDLE_SLEEPING : 0) - leaving, SEQ_CST);
}

static void idle_unlist_worker(struct idle *idle, int index, unsigned searchers)
{
    list_remove(&idle->idle_workers, &idle->workers[index].link);
    idle->workers[index].is_idle = false;
    (void)atomic_sub(&idle->word, IDLE_SLEEPING - searchers, SEQ_CST);
}

static void idle_list_thread(struct idle *idle, struct sleeper *sleeper, bool is_free)
{
    sleeper->parked_in = is_free ? &idle->free_threads : &idle->loaded_threads;
    bool goes_last = !is_free || idle_home_is_idle(idle, sleeper);
    (goes_last ? list_append : list_prepend)(sleeper->parked_in, &sleeper->link);
}

/* For whoever has the sleeper's worker, with or without the lock. */
static void idle_mark_resting(struct idle *idle, struct sleeper *sleeper, bool is_resting)
{
    int worker = atomic_get(&sleeper->worker, RELAXED);
    uint64_t bit = UINT64_C(1) << worker % 64;
    if (is_resting)
        (void)atomic_or(&idle->resting[worker / 64], bit, SEQ_CST);
    else
        (void)atomic_and(&idle->resting[worker / 64], ~bit, SEQ_CST);
}

/* Parts a resting thread from its worker, and lists both. Returns whether it was resting. */
static bool idle_list_resting(struct idle *idle, struct sleeper *sleeper)
{
    if (!sleeper_is_resting(sleeper) || !sleeper_end_rest(sleeper, REST_NONE))
        return false;
    idle_mark_resting(idle, sleeper, false);
    bool is_free = sleeper_is_free(sleeper, sleeper->suspended);
    idle_list_worker(idle, idle_unassign(idle, sleeper), IDLE_SLEEPING, is_free);
    idle_list_thread(idle, sleeper, is_free);
    return true;
}

struct sleeper *idle_find_resting(struct idle *idle, int skipped)
{
    int words = (atomic_get(&idle->active, RELAXED) + 63) / 64, start = MAXIMUM(skipped, 0);
    int turn = start % 64;
    for (int step = 0; step < words; step++) {
        int word = (start / 64 + step) % words;
        uint64_t bits = atomic_get(&idle->resting[word], SEQ_CST);
        /* Rotated, so that wakers in different places choose different workers. */
        for (bits = bits >> turn | bits << (64 - turn) % 64; bits; bits &= bits - 1) {
            int worker = 64 * word + (__builtin_ctzll(bits) + turn) % 64;
            struct sleeper *sleeper = idle_keeper(idle, worker);
            if (worker != skipped && sleeper_is_resting(sleeper))
                return sleeper;
        }
    }
    return NULL;
}

/* False if none is resting. */
static bool idle_list_any_resting(struct idle *idle)
{
    for (struct sleeper *sleeper; (sleeper = idle_find_resting(idle, NO_WORKER));) {
        if (idle_list_resting(idle, sleeper))
            return true;
    }
    return false;
}

/* Whether any worker is idle. If so, one is now listed: `near`, if that was resting. */
static bool idle_has_worker(struct idle *idle, struct sleeper *sleeper, int near)
{
    if (near != NO_WORKER && !idle_home_is_idle(idle, sleeper))
        (void)idle_list_resting(idle, idle_keeper(idle, near));
    if (!idle->idle_workers.first)
        (void)idle_list_any_resting(idle);
    return idle->idle_workers.first != NULL;
}

/* Some worker must be listed. Prefers the thread's home, then `near`, and takes `shunned` last. */
static void idle_assign_any(struct idle *idle, struct sleeper *sleeper, unsigned searchers,
                            int near, int shunned)
{
    int index = idle_home_is_idle(idle, sleeper) ? atomic_get(&sleeper->home, RELAXED) : near;
    if (!idle_worker_is_idle(idle, index)) {
        struct link *link = idle->idle_workers.first;
        if (link->next && shunned != NO_WORKER && link == &idle->workers[shunned].link)
            link = link->next;
        index = idle_worker_of_link(idle, link);
    }
    idle_unlist_worker(idle, index, searchers);
    idle_assign(idle, sleeper, index);
}

/* A shared thread can often start the work itself, and has the worker's pin. */
static struct sleeper *idle_shared_resident(struct idle *idle)
{
    int index = idle_worker_of_link(idle, idle->idle_workers.first);
    struct sleeper *resident = idle_resident(idle, index);
    return resident && resident->parked_in == &idle->loaded_threads && resident->is_shared
               ? resident
               : NULL;
}

static struct sleeper *idle_choose_thread(struct idle *idle, int shunned)
{
    /* The latest to park has the warmest cache. */
    struct sleeper *last = sleeper_of_link(idle->free_threads.last);
    if ((!last || !idle_home_is_idle(idle, last)) && idle_shared_resident(idle))
        return idle_shared_resident(idle);
    if (!last)
        return sleeper_of_link(idle->loaded_threads.first);
    struct sleeper *other = sleeper_of_link(last->link.previous);
    bool is_shunned = shunned != NO_WORKER && atomic_get(&last->home, RELAXED) == shunned;
    return is_shunned && other && idle_home_is_idle(idle, other) ? other : last;
}

/* Releases the lock. The thread has just been given a worker, as a searcher. */
static void idle_unlock_and_call(struct idle *idle, struct sleeper *sleeper)
{
    struct thread *thread = sleeper ? sleeper->thread : NULL;
    if (sleeper)
        sleeper->is_called = true;
    lock_release(&idle->lock);
    thread_unpark(thread);
}

/* Releases the lock. Some worker must be listed. Returns whether a thread was parked to take it. */
static bool idle_unlock_and_call_any(struct idle *idle, int shunned)
{
    struct sleeper *sleeper = idle_choose_thread(idle, shunned);
    if (sleeper) {
        idle_assign_any(idle, sleeper, IDLE_SEARCHING, NO_WORKER, shunned);
        sleeper->shares_cpu = atomic_get(&sleeper->worker, RELAXED) == shunned;
        sleeper->parked_in = &idle->waking_threads;
        list_append(sleeper->parked_in, &sleeper->link);
    }
    idle_unlock_and_call(idle, sleeper);
    return sleeper != NULL;
}

/* Producers that all found nobody searching would queue for the lock, and leave their work undone.
 * So one goes for all. It reads the word after it clears the flag, and so after any producer that
 * saw the flag has made its work visible. Returns whether the caller has the lock. */
static bool idle_lock_for_all_wakers(struct idle *idle)
{
    if (atomic_get(&idle->has_waker, SEQ_CST) || atomic_swap(&idle->has_waker, true, SEQ_CST))
        return false;
    lock_acquire(&idle->lock);
    FAULT_POINT(waker_returns, atomic_set(&idle->has_waker, false, SEQ_CST));
    return true;
}

void idle_wake_listed(struct idle *idle, int shunned)
{
    /* Another waker would not know that this caller has passed over a resting worker. */
    if (shunned != NO_WORKER && sleeper_is_resting(idle_keeper(idle, shunned)))
        lock_acquire(&idle->lock);
    else if (!idle_lock_for_all_wakers(idle))
        return;
    bool is_needed = idle_needs_waking(atomic_get(&idle->word, SEQ_CST));
    if (is_needed && shunned != NO_WORKER)
        (void)idle_list_resting(idle, idle_keeper(idle, shunned));
    if (!is_needed || !idle->idle_workers.first) {
        lock_release(&idle->lock);
    } else if (!idle_unlock_and_call_any(idle, shunned) && !idle->start_thread(idle)) {
        atomic_set(&idle->lacks_thread, true, SEQ_CST);
        idle_alert_monitor(idle);
    }
}

void idle_wake_listed_extra(struct idle *idle)
{
    if (!lock_try_if_free(&idle->lock))
        return;
    if (idle->idle_workers.first)
        (void)idle_unlock_and_call_any(idle, NO_WORKER);
    else
        lock_release(&idle->lock);
}

void idle_wake_listed_worker(struct idle *idle, int worker)
{
    struct sleeper *sleeper = NULL;
    lock_acquire(&idle->lock);
    if (idle_worker_is_idle(idle, worker)) {
        sleeper = idle_resident(idle, worker);
        /* The first free thread is the least likely to have a home of its own. */
        if (!sleeper || sleeper->parked_in != &idle->free_threads)
            sleeper = sleeper_of_link(idle->free_threads.first ? idle->free_threads.first
                                                               : idle->loaded_threads.first);
    }
    if (sleeper) {
        idle_unlist_worker(idle, worker, IDLE_SEARCHING);
        idle_assign(idle, sleeper, worker);
    }
    idle_unlock_and_call(idle, sleeper);
}

unsigned idle_start_searching(struct idle *idle)
{
    return idle_searching(atomic_add(&idle->word, IDLE_SEARCHING, SEQ_CST));
}

bool idle_stop_searching(struct idle *idle)
{
    unsigned word = atomic_sub(&idle->word, IDLE_SEARCHING, SEQ_CST) - IDLE_SEARCHING;
    FAULT_POINT(searcher_fence, atomic_fence()); /* pairs with idle_observe() */
    return idle_needs_waking(word);
}

/* The count comes first, so that whoever ends the rest finds it there to take away. */
static void idle_begin_rest(struct idle *idle, struct sleeper *sleeper, unsigned searchers)
{
    int worker = atomic_get(&sleeper->worker, RELAXED);
    (void)atomic_add(&idle->word, IDLE_SLEEPING - searchers, SEQ_CST);
    idle_mark_resting(idle, sleeper, true);
    /* Release: pairs with sleeper_end_rest(). The mark, then `active`: pairs with
     * idle_set_active(), which does the reverse. */
    atomic_set(&sleeper->rest, REST_RESTING, FAULT_POINT(rest, SEQ_CST));
    if (UNLIKELY(worker >= atomic_get(&idle->active, FAULT_POINT(rest_active, SEQ_CST)))) {
        lock_acquire(&idle->lock);
        (void)idle_list_resting(idle, sleeper);
        lock_release(&idle->lock);
    }
}

bool idle_begin_park(struct idle *idle, struct sleeper *sleeper, bool has_worker,
                     uint64_t suspended)
{
    unsigned searchers = sleeper->is_searching ? IDLE_SEARCHING : 0;
    bool parks = true;
    sleeper->is_searching = false;
    if (has_worker && (sleeper->is_shared || sleeper_is_free(sleeper, suspended))) {
        sleeper->suspended = suspended;
        sleeper->is_called = sleeper->shares_cpu = false;
        idle_begin_rest(idle, sleeper, searchers);
    } else {
        lock_acquire(&idle->lock);
        bool is_free = sleeper_is_free(sleeper, suspended);
        if (has_worker)
            idle_list_worker(idle, idle_unassign(idle, sleeper), searchers, is_free);
        if ((parks = !sleeper_has_worker(sleeper))) {
            idle_unlist_thread(idle, sleeper);
            sleeper->is_called = sleeper->shares_cpu = false;
            sleeper->suspended = suspended;
            idle_list_thread(idle, sleeper, is_free);
        }
        lock_release(&idle->lock);
    }
    FAULT_POINT(sleeper_fence, atomic_fence()); /* pairs with idle_observe() */
    return parks;
}

/* Returns whether the thread has been called back to the worker that it rested with. */
static bool idle_end_rest(struct idle *idle, struct sleeper *sleeper)
{
    /* Acquire: pairs with sleeper_end_rest(). */
    uint64_t call = atomic_get(&sleeper->rest, ACQUIRE);
    if (call == REST_NONE || call == REST_RESTING)
        return false;
    atomic_set(&sleeper->rest, REST_NONE, RELAXED);
    sleeper->is_searching = (call & RUN_FIELD_MASK) == REST_CALLED_TO_SEARCH;
    idle_wake_run(idle, worker_run_unpack(call));
    idle_mark_resting(idle, sleeper, false);
    return true;
}

/* For a thread that was called, and whose worker has gone to one that was already running. */
static bool idle_unlock_for_latecomer(struct idle *idle, struct sleeper *sleeper)
{
    bool searches = idle_has_worker(idle, sleeper, NO_WORKER);
    if (searches)
        idle_assign_any(idle, sleeper, 0, NO_WORKER, NO_WORKER);
    lock_release(&idle->lock);
    if (!searches && idle_stop_searching(idle))
        idle_wake_one(idle);
    return sleeper->is_searching = searches;
}

bool idle_end_park(struct idle *idle, struct sleeper *sleeper, bool has_seen_work, bool may_retire)
{
    bool has_own_job = sleeper->suspended > 0 || atomic_get(&sleeper->has_mail, RELAXED);
    if ((has_seen_work || has_own_job) && sleeper_is_resting(sleeper) &&
        sleeper_end_rest(sleeper, REST_NONE)) {
        idle_mark_resting(idle, sleeper, false);
        sleeper->is_searching = has_seen_work;
        (void)atomic_sub(&idle->word, IDLE_SLEEPING - has_seen_work * IDLE_SEARCHING, SEQ_CST);
        return true;
    }
    if (idle_end_rest(idle, sleeper))
        return true;
    int near = has_seen_work ? placement_nearest_worker(idle->placement) : NO_WORKER;
    lock_acquire(&idle->lock);
    if (!idle_list_resting(idle, sleeper) && atomic_get(&sleeper->rest, RELAXED) != REST_NONE) {
        lock_release(&idle->lock);
        return idle_end_rest(idle, sleeper);
    }
    idle_unlist_thread(idle, sleeper);
    bool searches = sleeper->is_called;
    if (searches && !sleeper_has_worker(sleeper))
        return idle_unlock_for_latecomer(idle, sleeper);
    if (!searches && has_seen_work && sleeper_has_worker(sleeper)) {
        (void)idle_start_searching(idle);
        searches = true;
    } else if (!searches && has_seen_work && idle_has_worker(idle, sleeper, near)) {
        idle_assign_any(idle, sleeper, IDLE_SEARCHING, near, NO_WORKER);
        searches = true;
    } else if (may_retire && !sleeper_has_worker(sleeper) && !sleeper_expects_mail(sleeper)) {
        idle_leave_home(idle, sleeper);
        sleeper->has_retired = true;
    }
    lock_release(&idle->lock);
    return sleeper->is_searching = searches;
}

/* A thread takes microseconds to wake, and a running one can use its worker meanwhile. That is a
 * turn of the line, unless it will look for queued work, as the other was called to. */
static bool idle_take_from_waking(struct idle *idle, struct sleeper *sleeper, int priority)
{
    struct sleeper *waking = sleeper_of_link(idle->waking_threads.first);
    bool is_turn = priority != NOT_IN_LINE || sleeper->is_guest;
    if (!waking || (is_turn && (priority < WEIR_NORMAL || atomic_get(&idle->urgent, RELAXED) ||
                                atomic_get(&idle->line_turns, RELAXED) >= LINE_MOST_TURNS)))
        return false;
    idle_unlist_thread(idle, waking);
    idle_assign(idle, sleeper, idle_unassign(idle, waking));
    counter_add(&idle->line_turns, is_turn);
    return true;
}

static void idle_find_worker(struct idle *idle, struct sleeper *sleeper, int near, int priority)
{
    if (idle_has_worker(idle, sleeper, near)) {
        idle_assign_any(idle, sleeper, 0, near, NO_WORKER);
    } else if (!idle_take_from_waking(idle, sleeper, priority) && priority != NOT_IN_LINE &&
               !sleeper->parked_in) {
        sleeper->parked_in = idle_line(idle, priority);
        list_append(sleeper->parked_in, &sleeper->link);
        atomic_set(&sleeper->is_in_line, true, RELAXED);
        idle_note_line_priority(idle);
    }
}

void idle_take_worker(struct idle *idle, struct sleeper *sleeper, int priority)
{
    int near = placement_nearest_worker(idle->placement);
    lock_acquire(&idle->lock);
    if (!sleeper_has_worker(sleeper))
        idle_find_worker(idle, sleeper, near, priority);
    lock_release(&idle->lock);
}

void idle_leave_line(struct idle *idle, struct sleeper *sleeper)
{
    /* Acquire: pairs with idle_unlist_thread(), so that a worker which it was given shows. */
    if (!atomic_get(&sleeper->is_in_line, ACQUIRE))
        return;
    lock_acquire(&idle->lock);
    if (atomic_get(&sleeper->is_in_line, RELAXED))
        idle_unlist_thread(idle, sleeper);
    lock_release(&idle->lock);
}

static struct sleeper *idle_head_of_line(struct idle *idle)
{
    int priority = atomic_get(&idle->line_priority, RELAXED);
    return priority == NOT_IN_LINE ? NULL : sleeper_of_link(idle_line(idle, priority)->first);
}

bool idle_pass_to_line(struct idle *idle, struct sleeper *from)
{
    lock_acquire(&idle->lock);
    struct sleeper *first = idle_head_of_line(idle);
    if (first) {
        idle_assign(idle, first, idle_unassign(idle, from));
        counter_add(&idle->line_turns, 1);
    }
    lock_release(&idle->lock);
    return first != NULL;
}

struct sleeper *idle_first_in_line(struct idle *idle)
{
    if (atomic_get(&idle->line_priority, RELAXED) == NOT_IN_LINE)
        return NULL;
    lock_acquire(&idle->lock);
    struct sleeper *first = idle_head_of_line(idle);
    lock_release(&idle->lock);
    return first;
}

int idle_count_line_above(struct idle *idle, int priority, int most)
{
    int count = 0;
    lock_acquire(&idle->lock);
    while (++priority <= NOT_IN_LINE + LINE_COUNT) {
        for (struct link *link = idle_line(idle, priority)->first; link && count < most;
             link = link->next)
            count++;
    }
    lock_release(&idle->lock);
    return count;
}

void idle_release_worker(struct idle *idle, struct sleeper *sleeper)
{
    lock_acquire(&idle->lock);
    idle_list_worker(idle, idle_unassign(idle, sleeper), 0, false);
    lock_release(&idle->lock);
    atomic_fence(); /* pairs with idle_observe() */
}

bool idle_hand_over_avoiding(struct idle *idle, struct sleeper *from, struct sleeper *to,
                             int shunned)
{
    lock_acquire(&idle->lock);
    (void)idle_list_resting(idle, to);
    bool needs_one = !sleeper_has_worker(to) && !to->has_retired;
    bool passes =
        needs_one && (!idle_home_is_idle(idle, to) || atomic_get(&to->home, RELAXED) == shunned);
    if (passes)
        idle_assign(idle, to, idle_unassign(idle, from));
    else if (needs_one)
        idle_assign_any(idle, to, 0, NO_WORKER, NO_WORKER);
    lock_release(&idle->lock);
    return passes;
}

/* Releases the lock. */
static struct sleeper *idle_reserve(struct idle *idle, struct sleeper *sleeper)
{
    if (sleeper) {
        idle_unlist_thread(idle, sleeper);
        sleeper_reserve(sleeper);
    }
    lock_release(&idle->lock);
    return sleeper;
}

struct sleeper *idle_reserve_free(struct idle *idle)
{
    lock_acquire(&idle->lock);
    /* One whose home is idle leaves the caller its worker, and neither thread changes its pin. */
    struct sleeper *last = sleeper_of_link(idle->free_threads.last);
    while ((!last || !idle_home_is_idle(idle, last)) && idle_list_any_resting(idle))
        last = sleeper_of_link(idle->free_threads.last);
    return idle_reserve(idle, last && idle_home_is_idle(idle, last)
                                  ? last
                                  : sleeper_of_link(idle->free_threads.first));
}

struct sleeper *idle_reserve_loaded(struct idle *idle, uint64_t most)
{
    lock_acquire(&idle->lock);
    struct sleeper *sleeper = sleeper_of_link(idle->loaded_threads.first);
    while (sleeper && (sleeper->suspended > most || sleeper_expects_mail(sleeper)))
        sleeper = sleeper_of_link(sleeper->link.next);
    return idle_reserve(idle, sleeper);
}

static void idle_make_resident(struct idle *idle, struct sleeper *sleeper, int worker)
{
    atomic_set(&idle->workers[worker].resident, sleeper, RELAXED);
    atomic_set(&sleeper->home, worker, RELAXED);
}

void idle_add_first_thread(struct idle *idle, struct sleeper *sleeper, int worker)
{
    lock_acquire(&idle->lock);
    idle_assign(idle, sleeper, worker);
    idle_make_resident(idle, sleeper, worker);
    lock_release(&idle->lock);
}

/* Takes the pins of the thread and of the worker, and perhaps joins the two. */
static void idle_repin(struct idle *idle, int worker, struct sleeper *sleeper, bool joins)
{
    lock_acquire(&idle->lock);
    struct sleeper *displaced = idle_resident(idle, worker);
    if (idle_keeper(idle, worker) == sleeper) {
        if (displaced)
            idle_leave_home(idle, displaced);
        idle_leave_home(idle, sleeper);
        if (joins)
            idle_make_resident(idle, sleeper, worker);
    }
    lock_release(&idle->lock);
    sleeper_follow_home(displaced, idle->placement, false);
    sleeper_follow_home(sleeper, idle->placement, false);
}

void idle_move_pin(struct idle *idle, int worker, struct sleeper *sleeper)
{
    idle_repin(idle, worker, sleeper, true);
}

void idle_drop_stale_pins(struct idle *idle, struct sleeper *sleeper, int worker)
{
    if (idle_resident(idle, worker) || atomic_get(&sleeper->home, RELAXED) != NO_WORKER)
        idle_repin(idle, worker, sleeper, false);
}

void idle_drop_pin(struct idle *idle, struct sleeper *sleeper)
{
    if (atomic_get(&sleeper->home, RELAXED) == NO_WORKER)
        return;
    lock_acquire(&idle->lock);
    idle_leave_home(idle, sleeper);
    lock_release(&idle->lock);
}

int idle_set_active(struct idle *idle, int active)
{
    lock_acquire(&idle->lock);
    int before = atomic_swap(&idle->active, active, SEQ_CST);
    for (int index = MINIMUM(active, before); index < MAXIMUM(active, before); index++) {
        if (idle_list_resting(idle, idle_keeper(idle, index)))
            continue;
        if (idle->workers[index].is_idle)
            idle_unlist_worker(idle, index, 0);
        else if (!idle_keeper(idle, index))
            idle_list_worker(idle, index, 0, true);
    }
    lock_release(&idle->lock);
    atomic_fence(); /* pairs with idle_observe() */
    return before;
}
