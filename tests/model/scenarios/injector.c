/* injector.c: work comes out once, through a ring of two cells and its overflow. It keeps its order
 * unless the ring fills up while a consumer is in the middle of a take. */
#include "queue/overflow.h"

#include "scenario.h"

enum { PRODUCERS = 2, EACH = 3, BATCH = 2 };

static struct deque injector;
static bool keeps_order;
static struct item {
    struct work work;
    int producer, number, takes;
} items[PRODUCERS][EACH];

static void *produce(void *index)
{
    int producer = (int)(intptr_t)index;
    for (int number = 1; number <= EACH; number++) {
        struct item *item = &items[producer][number - 1];
        item->producer = producer;
        item->number = number;
        injector_push(&injector, &item->work);
    }
    return NULL;
}

static size_t take_batch(int latest[PRODUCERS])
{
    struct work *batch[BATCH];
    size_t count = injector_take(&injector, batch, 1 + model_choose(BATCH));
    for (size_t index = 0; index < count; index++) {
        struct item *item = CONTAINER_OF(batch[index], struct item, work);
        REQUIRE(item && ++item->takes == 1);
        REQUIRE(!keeps_order || item->number > latest[item->producer]);
        latest[item->producer] = item->number;
    }
    return count;
}

static void *consume(void *unused)
{
    int latest[PRODUCERS] = {0};
    for (int attempt = 0; attempt < 3; attempt++)
        (void)take_batch(latest);
    return unused;
}

static void take_the_rest(void)
{
    for (int latest[PRODUCERS] = {0}; !deque_is_empty(&injector);)
        (void)take_batch(latest);
    for (int index = 0; index < PRODUCERS * EACH; index++)
        REQUIRE(items[index / EACH][index % EACH].takes == 1);
    free(injector.cells);
}

SCENARIO(injector_with_two_at_each_end, 10000)
{
    REQUIRE(deque_init(&injector, 2, 0));
    IN_PARALLEL(produce, produce, consume, consume);
    take_the_rest();
}

/* As a joiner takes its task out of the middle. */
static void *claim(void *unused)
{
    for (int attempt = 0; attempt < 3; attempt++) {
        struct item *item = &items[0][model_choose(EACH)];
        if (cell_claim(deque_cell(&injector, model_choose(2)), &item->work))
            REQUIRE(item->number > 0 && ++item->takes == 1);
    }
    return unused;
}

SCENARIO(injector_with_a_joiner, 5000)
{
    REQUIRE(deque_init(&injector, 2, 0));
    IN_PARALLEL(produce, produce, consume, claim);
    take_the_rest();
}

SCENARIO(injector_keeps_its_order_unless_it_fills_during_a_take, 5000)
{
    bool has_room = model_choose(2);
    keeps_order = true;
    REQUIRE(deque_init(&injector, has_room ? 8 : 2, 0));
    if (has_room)
        IN_PARALLEL(produce, produce, consume, consume);
    else
        IN_PARALLEL(produce, produce, claim);
    take_the_rest();
}

SCENARIO(injector_keeps_its_order_once_its_ring_has_room_again, 1)
{
    int latest[PRODUCERS] = {0};
    keeps_order = true;
    REQUIRE(deque_init(&injector, 2, 0));
    (void)produce(NULL);
    (void)take_batch(latest);
    (void)produce((void *)1);
    while (latest[0] < EACH && take_batch(latest) > 0)
        REQUIRE(latest[0] == EACH || latest[1] == 0);
    take_the_rest();
}
