/* deque.c: each item leaves the deque exactly once, with what was written before its push. */
#include "queue/deque.h"

#include "item.h"
#include "scenario.h"

enum { ITEMS = 5 };

static struct deque deque;
static struct item items[ITEMS];

/* With two cells, this fills the deque and goes round it. */
static void *own(void *unused)
{
    for (int index = 0; index < ITEMS; index++) {
        items[index].pushes++;
        if (!deque_push(&deque, &items[index].work))
            take(&items[index].work);
        while (model_choose(3) == 0)
            take(model_choose(4) ? deque_pop(&deque) : deque_shift(&deque));
    }
    for (struct work *work; (work = deque_pop(&deque));)
        take(work);
    return unused;
}

static void *steal(void *unused)
{
    for (int attempt = 0; attempt < 3; attempt++)
        take(deque_steal(&deque));
    return unused;
}

static void require_all_taken(void)
{
    REQUIRE(deque_size(&deque) == 0);
    for (int index = 0; index < ITEMS; index++)
        REQUIRE(items[index].takes == 1);
    free(deque.cells);
}

SCENARIO(deque_with_one_thief, 20000)
{
    REQUIRE(deque_init(&deque, DEQUE_CELLS, 1));
    IN_PARALLEL(own, steal);
    require_all_taken();
}

/* As a joiner takes its task out of the middle. */
static void *claim(void *unused)
{
    for (int index = 0; index < ITEMS; index++) {
        if (cell_claim(deque_cell(&deque, model_choose(DEQUE_CELLS)), &items[index].work))
            take(&items[index].work);
    }
    (void)deque_skip_empty(&deque);
    return unused;
}

SCENARIO(deque_with_a_thief_and_a_joiner, 10000)
{
    REQUIRE(deque_init(&deque, DEQUE_CELLS, 1));
    IN_PARALLEL(own, steal, claim);
    require_all_taken();
}

SCENARIO(deque_with_three_thieves, 20000)
{
    REQUIRE(deque_init(&deque, DEQUE_CELLS, 1));
    IN_PARALLEL(own, steal, steal, steal);
    require_all_taken();
}
