/* select.c: waits for the first of several cases.
 *
 * A select tries its cases one at a time, in a random order. If none is ready, it puts a single
 * waiter in all their lists and parks. A channel that claims the waiter also moves the item, and
 * only one claim can win, so exactly one case is ever performed. Any other wake just means that
 * the cases are worth trying again. No two locks are held at once. */
#include "sync/channel.h"
#include "sync/poll.h"
#include "task/handle.h"

#include <stdlib.h>

_Static_assert(WEIR_MAX_CASES <= 1 << 15, "one throw of the dice gives a start and a stride");
/* Not a status of weir_select: no case has been performed yet. */
enum { SELECT_UNDECIDED = -EINPROGRESS };

struct select {
    weir_case *cases;
    int count, task_count, descriptor_count;
    struct pollfd *fds; /* the WEIR_READY cases' descriptors, sorted and each once; or NULL */
};

static bool case_uses_channel(const weir_case *choice)
{
    return choice->kind == WEIR_RECEIVE || choice->kind == WEIR_SEND;
}

static int case_check(const weir_case *choice)
{
    switch (choice->kind) {
    case WEIR_SKIP:
        return 0;
    case WEIR_RECEIVE:
    case WEIR_SEND:
        return channel_check(choice->channel, choice->item);
    case WEIR_READY:
        return poll_check(choice->fd, choice->events);
    case WEIR_ENDED:
        return handle_check(choice->task);
    }
    return -EINVAL;
}

/* Also counts the cases of each kind. */
static int select_check(struct select *select, weir_time timeout)
{
    int own_ends = 0, skipped = 0;
    for (const weir_case *choice = select->cases; choice < select->cases + select->count;
         choice++) {
        int status = case_check(choice);
        if (status)
            return status;
        skipped += choice->kind == WEIR_SKIP;
        select->descriptor_count += choice->kind == WEIR_READY;
        select->task_count += choice->kind == WEIR_ENDED;
        own_ends += choice->kind == WEIR_ENDED && handle_wait_would_deadlock(choice->task);
    }
    bool only_awaits_itself = own_ends > 0 && own_ends + skipped == select->count;
    return only_awaits_itself && timeout == WEIR_FOREVER ? -EDEADLK : 0;
}

/* Any fixed order would let one case that is always ready starve the others. */
static uint32_t select_throw_dice(void)
{
    struct thread *thread = thread_self();
    uint32_t dice = thread ? thread->dice : (uint32_t)clock_rough();
    dice = dice * 1664525 + 1013904223; /* a linear congruential generator of full period */
    if (thread)
        thread->dice = dice;
    return dice;
}

static int select_choose(struct select *select, int index, int status)
{
    select->cases[index].status = status;
    return index;
}

/* One system call serves all the descriptors. Returns 0 or an error. */
static int select_poll(struct select *select)
{
    int ready = poll_until(select->fds, (size_t)select->descriptor_count, 0);
    for (int i = 0; i < select->descriptor_count && ready > 0; i++)
        ready = select->fds[i].revents & POLLNVAL ? -EBADF : ready;
    return MINIMUM(ready, 0);
}

static int compare_descriptors(const void *left, const void *right)
{
    const struct pollfd *a = left, *b = right;
    return (a->fd > b->fd) - (a->fd < b->fd);
}

/* poll() refuses more entries than the process may have descriptors, so each is listed once. */
static void select_merge_descriptors(struct select *select)
{
    struct pollfd *fds = select->fds;
    int kept = 0;
    qsort(fds, (size_t)select->descriptor_count, sizeof *fds, compare_descriptors);
    for (int i = 0; i < select->descriptor_count; i++) {
        if (kept > 0 && fds[kept - 1].fd == fds[i].fd)
            fds[kept - 1].events = (short)(fds[kept - 1].events | fds[i].events);
        else
            fds[kept++] = fds[i];
    }
    select->descriptor_count = kept;
}

/* After select_poll. */
static bool select_descriptor_is_ready(const struct select *select, const weir_case *choice)
{
    const struct pollfd *polled =
        bsearch(&(struct pollfd){.fd = choice->fd}, select->fds, (size_t)select->descriptor_count,
                sizeof *polled, compare_descriptors);
    return polled && (polled->revents & (choice->events | POLLERR | POLLHUP));
}

/* Performs a case that is ready, and returns its index; else an error, or SELECT_UNDECIDED. */
static int select_try(struct select *select)
{
    /* An odd stride visits each of a power of two of places once. */
    int bits = 32 - __builtin_clz((unsigned)(select->count - 1) | 1), mask = (1 << bits) - 1;
    uint32_t dice = select_throw_dice();
    int index = (int)(dice >> (32 - bits)), stride = (int)(dice >> (32 - 2 * bits)) | 1;
    bool has_polled = false;
    for (int left = select->count; left > 0; index = (index + stride) & mask) {
        if (index >= select->count)
            continue;
        left--;
        weir_case *choice = &select->cases[index];
        int status = -EAGAIN;
        if (case_uses_channel(choice)) {
            status = channel_try(choice->channel, choice->kind == WEIR_SEND, choice->item);
        } else if (choice->kind == WEIR_ENDED) {
            status = handle_has_ended(choice->task) ? 0 : -EAGAIN;
        } else if (choice->kind == WEIR_READY && select->fds) {
            int error = has_polled ? 0 : select_poll(select);
            if (error)
                return error;
            has_polled = true;
            status = select_descriptor_is_ready(select, choice) ? 0 : -EAGAIN;
        }
        if (status != -EAGAIN)
            return select_choose(select, index, status);
    }
    return SELECT_UNDECIDED;
}

/* False, with nothing done, if the case may have become ready. */
static bool case_enlist(const weir_case *choice, struct channel_wait *wait, struct waiter *waiter)
{
    if (choice->kind == WEIR_ENDED)
        return handle_enlist(choice->task, &wait->watch, waiter);
    wait->item = choice->item;
    return !case_uses_channel(choice) ||
           channel_enlist(choice->channel, choice->kind == WEIR_SEND, wait, waiter);
}

/* Waits once. Returns as select_try does. */
static int select_await(struct select *select, struct channel_wait *waits, weir_time deadline)
{
    size_t descriptors = (size_t)select->descriptor_count;
    struct waiter waiter;
    waiter_init_cancellable(&waiter, descriptors ? WAIT_POLLING_SELECT : WAIT_SELECT, NULL);
    waiter.is_parent = select->task_count > 0;
    if (descriptors == 0 && select->task_count == 0)
        waiter_expect_partner(&waiter);
    int enlisted = 0, outcome = 0;
    while (enlisted < select->count &&
           case_enlist(&select->cases[enlisted], &waits[enlisted], &waiter))
        enlisted++;
    if (enlisted < select->count)
        outcome = FAULT_POINT(withdraw, waiter_withdraw(&waiter, 0));
    else if (descriptors)
        outcome = waiter_park_polling(&waiter, select->fds, descriptors, deadline);
    else
        outcome = waiter_park(&waiter, deadline);

    int chosen = SELECT_UNDECIDED;
    for (int index = 0; index < enlisted; index++) {
        const weir_case *choice = &select->cases[index];
        if (choice->kind == WEIR_ENDED)
            handle_delist(choice->task, &waits[index].watch);
        else if (FAULT_POINT(chosen_case, waiter.winner == &waits[index].watch))
            chosen = select_choose(select, index, atomic_get(&waiter.outcome, RELAXED));
        else if (case_uses_channel(choice))
            channel_delist(choice->channel, choice->kind == WEIR_SEND, &waits[index]);
    }
    /* After a timeout or a cancellation, the caller tries the cases once more. */
    bool has_failed = outcome != 0 && outcome != -ETIMEDOUT && outcome != -ECANCELED;
    return chosen == SELECT_UNDECIDED && has_failed ? outcome : chosen;
}

static NOINLINE int select_await_repeatedly(struct select *select, weir_time deadline)
{
    struct channel_wait few[FEW_ON_STACK];
    struct channel_wait *waits =
        select->count <= FEW_ON_STACK ? few : malloc((size_t)select->count * sizeof *waits);
    int result = waits ? SELECT_UNDECIDED : -ENOMEM;
    while (result == SELECT_UNDECIDED) {
        result = select_await(select, waits, deadline);
        if (result == SELECT_UNDECIDED)
            result = weir_cancelled() ? -ECANCELED : select_try(select);
        if (result == SELECT_UNDECIDED && deadline_has_passed(deadline))
            result = -ETIMEDOUT;
    }
    if (waits != few)
        free(waits);
    return result;
}

static int select_run(struct select *select, weir_time timeout)
{
    int result = select_try(select);
    if (result != SELECT_UNDECIDED)
        return result;
    return timeout <= 0 ? -ETIMEDOUT : select_await_repeatedly(select, deadline_after(timeout));
}

/* Lists the descriptors for poll(), and keeps each task allocated though its owner joins it. */
static NOINLINE int select_run_mixed(struct select *select, weir_time timeout)
{
    struct pollfd few[FEW_ON_STACK];
    size_t room = (size_t)select->descriptor_count;
    struct pollfd *fd = select->fds = room <= FEW_ON_STACK ? few : malloc(room * sizeof *fd);
    if (!select->fds)
        return -ENOMEM;
    const weir_case *end = select->cases + select->count;
    for (const weir_case *choice = select->cases; choice < end; choice++) {
        if (choice->kind == WEIR_READY)
            *fd++ = (struct pollfd){.fd = choice->fd, .events = (short)choice->events};
        else if (choice->kind == WEIR_ENDED)
            handle_retain(choice->task);
    }
    int saved_errno = errno;
    select_merge_descriptors(select);
    int result = select_run(select, timeout);
    errno = saved_errno;
    for (const weir_case *choice = select->cases; choice < end; choice++) {
        if (choice->kind == WEIR_ENDED)
            handle_let_go(choice->task);
    }
    if (select->fds != few)
        free(select->fds);
    select->fds = NULL;
    return result;
}

int weir_select(weir_case *cases, int count, weir_time timeout)
{
    if (count < 0 || count > WEIR_MAX_CASES || (!cases && count > 0))
        return -EINVAL;
    weir_case none = {.kind = WEIR_SKIP};
    struct select select = {.cases = count ? cases : &none, .count = MAXIMUM(count, 1)};
    waiter_cooperate(timeout);
    int status = select_check(&select, timeout);
    if (status || caller_is_cancelled())
        return status ? status : -ECANCELED;
    bool is_mixed = select.task_count > 0 || select.descriptor_count > 0;
    return is_mixed ? select_run_mixed(&select, timeout) : select_run(&select, timeout);
}
