/* cell.c: a task leaves its queue exactly once, though others claim it from the middle, or borrow
 * it to look at. */
#include "item.h"
#include "queue/overflow.h"
#include "scenario.h"

enum { ITEMS = 3, CELLS = 2 };

static struct deque deque;
static bool uses_deque;
static struct item items[ITEMS];

static struct work *take_oldest(void)
{
    struct work *work;
    if (uses_deque)
        return deque_steal(&deque);
    return injector_take(&deque, &work, 1) > 0 ? work : NULL;
}

static struct cell *some_cell(void)
{
    unsigned index = model_choose(CELLS);
    return deque_cell(&deque, index);
}

static void *produce(void *unused)
{
    for (struct item *item = items; item < items + ITEMS; item++) {
        item->pushes++;
        if (!uses_deque)
            injector_push(&deque, &item->work);
        else if (!deque_push(&deque, &item->work))
            take(&item->work);
        if (uses_deque && model_choose(3) == 0)
            take(deque_pop(&deque));
    }
    return unused;
}

static void *consume(void *unused)
{
    for (int attempt = 0; attempt < 2; attempt++)
        take(take_oldest());
    return unused;
}

static void *claim(void *unused)
{
    for (int attempt = 0; attempt < 3; attempt++) {
        struct work *work = &items[model_choose(ITEMS)].work;
        if (cell_claim(some_cell(), work) || (!uses_deque && overflow_claim(&deque, work)))
            take(work);
    }
    return unused;
}

static void *borrow(void *unused)
{
    for (int attempt = 0; attempt < 3; attempt++) {
        struct cell *cell = some_cell();
        struct work *work = cell_borrow(cell);
        if (!work)
            continue;
        REQUIRE(CONTAINER_OF(work, struct item, work)->takes == 0);
        bool keeps = model_choose(3) == 0;
        if (keeps)
            cell_keep(cell, work);
        if (keeps || !cell_give_back(cell, work))
            take(work);
    }
    return unused;
}

static void run_all(void)
{
    REQUIRE(deque_init(&deque, CELLS, 1));
    IN_PARALLEL(produce, consume, claim, borrow);
    for (int index = 0; index < 2 * ITEMS; index++)
        take(take_oldest());
    for (int index = 0; index < ITEMS; index++)
        REQUIRE(items[index].takes == 1);
    free(deque.cells);
}

SCENARIO(cells_of_a_deque_are_claimed_and_borrowed, 20000)
{
    uses_deque = true;
    run_all();
}

SCENARIO(cells_of_an_injector_are_claimed_and_borrowed, 20000)
{
    run_all();
}
