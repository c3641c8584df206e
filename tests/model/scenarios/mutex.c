/* mutex.c: a weir_mutex excludes, loses no waiter, and may be freed by its next holder. A
 * weir_condition loses no signal. */
#include "scenario.h"

#include <stdlib.h>

enum { HOLDS = 2, HOLDERS = 3 };

static struct guarded {
    weir_mutex mutex;
    int holds_left;
} * guarded;
static bool is_freed, holds_for_long;

static void *hold(void *unused)
{
    struct guarded *shared = guarded;
    for (int round = 0; round < HOLDS; round++) {
        if (model_choose(4) != 0 || !weir_mutex_try_lock(&shared->mutex))
            weir_mutex_lock(&shared->mutex);
        bool is_last = --shared->holds_left == 0;
        /* The others then park, and grow impatient enough to be handed the mutex. */
        if (holds_for_long)
            REQUIRE(weir_sleep(WEIR_MS(2)) == 0);
        weir_mutex_unlock(&shared->mutex);
        if (is_last) {
            free(shared);
            is_freed = true;
            break;
        }
    }
    return unused;
}

static void hold_in_parallel(void)
{
    guarded = calloc(1, sizeof *guarded);
    guarded->holds_left = HOLDS * HOLDERS;
    IN_PARALLEL(hold, hold, hold);
    REQUIRE(is_freed);
}

SCENARIO(mutex_is_freed_by_its_last_holder, 3000)
{
    hold_in_parallel();
}

SCENARIO(mutex_is_held_across_a_wait, 1500)
{
    holds_for_long = true;
    hold_in_parallel();
}

static weir_mutex mutex;
static weir_condition condition;
static int tickets;

static void *take_ticket(void *unused)
{
    weir_mutex_lock(&mutex);
    while (tickets == 0) {
        int status =
            weir_condition_wait(&condition, &mutex, model_choose(2) ? WEIR_FOREVER : WEIR_US(100));
        REQUIRE(status == 0 || status == -ETIMEDOUT);
    }
    tickets--;
    weir_mutex_unlock(&mutex);
    return unused;
}

static void *post_two_tickets(void *unused)
{
    for (int round = 0; round < 2; round++) {
        weir_mutex_lock(&mutex);
        tickets++;
        weir_mutex_unlock(&mutex);
        weir_condition_signal(&condition);
    }
    return unused;
}

SCENARIO(mutex_condition_loses_no_signal, 1500)
{
    IN_PARALLEL(post_two_tickets, take_ticket, take_ticket);
    REQUIRE(tickets == 0);
}
