/* injector.c: work comes out once and in order, through a ring of two slots and its overflow. */
#include "base/injector.h"

#include "scenario.h"

enum { PRODUCERS = 2, EACH = 3, BATCH = 2 };

static struct injector injector;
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
        REQUIRE(item && ++item->takes == 1 && item->number > latest[item->producer]);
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

SCENARIO(injector_with_two_at_each_end, 20000)
{
    REQUIRE(injector_init(&injector, 2));
    IN_PARALLEL(produce, produce, consume, consume);
    for (int latest[PRODUCERS] = {0}; !injector_is_empty(&injector);)
        REQUIRE(take_batch(latest) > 0);
    for (int index = 0; index < PRODUCERS * EACH; index++)
        REQUIRE(items[index / EACH][index % EACH].takes == 1);
    injector_destroy(&injector);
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
    REQUIRE(injector_init(&injector, 2));
    (void)produce(NULL);
    injector_push(&injector, &items[1][0].work);
    REQUIRE(injector_take(&injector, &first, 1) == 1);
    IN_PARALLEL(take_all_but_one, look, look);
    injector_destroy(&injector);
}
