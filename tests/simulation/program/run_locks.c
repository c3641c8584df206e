/* run_locks.c: the mutexes and the condition that a round shares. */
#include "program/run.h"

void run_lock(const struct node *node)
{
    struct guarded *guarded = &world.guarded[node->object];
    if (!node->variant || !weir_mutex_try_lock(&guarded->mutex))
        weir_mutex_lock(&guarded->mutex);
    EXPECT_AT(node, guarded->holder == NULL, "a mutex excludes");
    guarded->holder = node;
    (void)run_node(node->children[0]);
    EXPECT_AT(node, guarded->holder == node, "a mutex excludes");
    guarded->holder = NULL;
    weir_mutex_unlock(&guarded->mutex);
}

static void enter_counter(struct counter *counter)
{
    EXPECT(!counter->is_entered, "a condition's mutex excludes");
    counter->is_entered = true;
}

void run_await_signal(const struct node *node)
{
    struct counter *counter = &world.counter;
    weir_mutex_lock(&counter->mutex);
    enter_counter(counter);
    int status = 0;
    while (counter->tickets == 0 && status == 0) {
        weir_time since = weir_now();
        counter->is_entered = false;
        status = weir_condition_wait(&counter->condition, &counter->mutex, node->time);
        enter_counter(counter);
        expect_fair_wait(node, status, since, node->time);
    }
    counter->tickets -= status == 0;
    counter->is_entered = false;
    weir_mutex_unlock(&counter->mutex);
}

static void post_tickets(struct counter *counter, int count, bool signals_inside)
{
    weir_mutex_lock(&counter->mutex);
    enter_counter(counter);
    counter->tickets += count;
    counter->is_entered = false;
    if (!signals_inside)
        weir_mutex_unlock(&counter->mutex);
    (count > 1 ? weir_condition_broadcast : weir_condition_signal)(&counter->condition);
    if (signals_inside)
        weir_mutex_unlock(&counter->mutex);
}

void post_signals(const struct round *round)
{
    int wanted = 0;
    for (int id = round->roots[0]->id; id <= round->roots[round->clients - 1]->last_id; id++)
        wanted += world.program->nodes[id].kind == AWAIT_SIGNAL;
    for (int turn = 0; wanted > 0; turn++) {
        int count = turn % 2 == 1 && wanted > 1 ? 2 : 1;
        host_sleep(round->token_delays[turn % TOKENS] / 4);
        post_tickets(&world.counter, count, turn % 3 == 1);
        wanted -= count;
    }
}

void expect_mutexes_free(void)
{
    world.counter.tickets = 0;
    for (int i = 0; i < MUTEXES; i++) {
        EXPECT(weir_mutex_try_lock(&world.guarded[i].mutex), "a mutex was left locked");
        weir_mutex_unlock(&world.guarded[i].mutex);
    }
}
