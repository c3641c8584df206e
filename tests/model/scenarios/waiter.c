/* waiter.c: of wake, timeout and cancellation, one alone ends a wait, and its news arrives. */
#include "wait/waiter.h"

#include "scenario.h"
#include "wait/scope.h"

#include <stdlib.h>

enum { NEWS = 7 };

static struct lock lock;
static struct list waiters;
static struct scope *scope;
static struct meter listed, handed, received;

/* The waiter is on the heap so that any touch after the wait shows. */
static int wait_once(void *unused)
{
    (void)unused;
    struct waiter *waiter = malloc(sizeof *waiter);
    waiter_init(waiter, model_choose(2) ? WAIT_SEMAPHORE : WAIT_CAPACITY, &waiters);
    waiter->scopes[0] = scope;
    weir_time deadline = model_choose(2) ? WEIR_FOREVER : deadline_after(WEIR_MS(1));
    lock_acquire(&lock);
    (void)meter_add(&listed, 1);
    int outcome = waiter_park_in(waiter, &waiters, &lock, deadline);
    REQUIRE(outcome == 0 || (outcome == -ECANCELED && scope) ||
            (outcome == -ETIMEDOUT && deadline != WEIR_FOREVER));
    REQUIRE(waiter->result == (outcome == 0 ? NEWS : 0));
    (void)meter_add(&received, outcome == 0);
    free(waiter);
    return 0;
}

static void *wait_on_thread(void *unused)
{
    (void)wait_once(NULL);
    return unused;
}

static void *hand_over(void *unused)
{
    lock_acquire(&lock);
    struct waiter *waiter = waiters_claim_first(&waiters);
    lock_release(&lock);
    if (waiter) {
        /* Outside the lock, so that only the resumption can carry it. */
        waiter->result = NEWS;
        (void)meter_add(&handed, 1);
        waiter_resume(waiter);
    }
    return unused;
}

static void *hand_over_to_one_of_two(void *unused)
{
    meter_await(&listed, 2);
    return hand_over(unused);
}

static void *cancel(void *unused)
{
    scope_cancel(scope);
    return unused;
}

static void require_settled(void)
{
    REQUIRE(meter_read(&handed) == meter_read(&received) && list_is_empty(&waiters));
}

SCENARIO(waiter_threads_are_woken_or_time_out, 5000)
{
    IN_PARALLEL(wait_on_thread, wait_on_thread, hand_over_to_one_of_two, hand_over_to_one_of_two);
    require_settled();
}

SCENARIO(waiter_threads_are_woken_or_cancelled, 5000)
{
    scope = scope_create(NULL, 0, NULL);
    IN_PARALLEL(wait_on_thread, wait_on_thread, hand_over, cancel);
    require_settled();
}

/* Both are on one worker, so their wakers race on its stack of woken fibers. */
static void suspend_two(void *(*one)(void *), void *(*other)(void *))
{
    weir_task *tasks[2];
    weir_pool *pool = pool_of(1, 0);
    for (int index = 0; index < 2; index++)
        REQUIRE(weir_spawn(pool, wait_once, NULL, &tasks[index]) == 0);
    IN_PARALLEL(one, other);
    REQUIRE(weir_join(tasks[0]) == 0 && weir_join(tasks[1]) == 0);
    require_settled();
    REQUIRE(weir_pool_destroy(pool) == 0);
}

SCENARIO(waiter_fibers_are_woken_or_time_out, 1500)
{
    suspend_two(hand_over_to_one_of_two, hand_over_to_one_of_two);
}

SCENARIO(waiter_fibers_are_woken_or_cancelled, 1500)
{
    scope = scope_create(NULL, 0, NULL);
    suspend_two(hand_over, cancel);
}

static weir_token *token;

static void *cancel_token(void *unused)
{
    weir_token_cancel(token);
    return unused;
}

static void *do_nothing(void *unused)
{
    return unused;
}

SCENARIO(waiter_threads_hear_a_token, 3000)
{
    REQUIRE(weir_token_create(&token) == 0);
    scope = scope_create(NULL, 0, token);
    IN_PARALLEL(wait_on_thread, wait_on_thread, cancel_token);
    require_settled();
}

SCENARIO(waiter_fibers_hear_a_token, 1000)
{
    REQUIRE(weir_token_create(&token) == 0);
    scope = scope_create(NULL, 0, token);
    suspend_two(do_nothing, cancel_token);
}
