/* injector.c: work comes out once, through a ring of two cells and its overflow. It keeps its order
 * unless a producer comes round to a cell that a consumer has claimed and has yet to empty. */
#include "queue/injector.h"

#include "scenario.h"

enum { PRODUCERS = 2, EACH = 3, BATCH = 2 };

static struct injector injector;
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
    for (int latest[PRODUCERS] = {0}; !injector_is_empty(&injector);)
        (void)take_batch(latest);
    for (int index = 0; index < PRODUCERS * EACH; index++)
        REQUIRE(items[index / EACH][index % EACH].takes == 1);
    injector_destroy(&injector);
}

SCENARIO(injector_with_two_at_each_end, 10000)
{
    REQUIRE(injector_init(&injector, 2, 0));
    IN_PARALLEL(produce, produce, consume, consume);
    take_the_rest();
}

/* As a joiner takes its task out of the middle. */
static void *claim(void *unused)
{
    for (int attempt = 0; attempt < 3; attempt++) {
        struct item *item = &items[0][model_choose(EACH)];
        if (cell_claim(injector_cell(&injector, model_choose(2)), &item->work))
            REQUIRE(item->number > 0 && ++item->takes == 1);
    }
    return unused;
}

SCENARIO(injector_with_a_joiner, 5000)
{
    REQUIRE(injector_init(&injector, 2, 0));
    IN_PARALLEL(produce, produce, consume, claim);
    take_the_rest();
}

SCENARIO(injector_keeps_its_order_if_nobody_is_lapped, 5000)
{
    bool has_room = model_choose(2);
    keeps_order = true;
    REQUIRE(injector_init(&injector, has_room ? 8 : 2, 0));
    if (has_room)
        IN_PARALLEL(produce, produce, consume, consume);
    else
        IN_PARALLEL(produce, produce, claim);
    take_the_rest();
}

static void *take_all_but_one(void *unused)
{
    struct work *work;
    for (int taken = 0; taken < EACH - 1; taken++)
        REQUIRE(injector_take(&injector, &work, 1) == 1);
    return unused;
}

/* A worker that saw it empty would go to sleep. */
static void *look(void *unused)
{
    for (int attempt = 0; attempt < 3; attempt++)
        REQUIRE(!injector_is_empty(&injector));
    return unused;
}

SCENARIO(injector_never_looks_empty_during_a_refill, 10000)
{
    struct work *first;
    REQUIRE(injector_init(&injector, 2, 0));
    (void)produce(NULL);
    injector_push(&injector, &items[1][0].work);
    REQUIRE(injector_take(&injector, &first, 1) == 1);
    IN_PARALLEL(take_all_but_one, look, look);
    injector_destroy(&injector);
}
