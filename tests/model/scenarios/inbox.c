/* inbox.c: work comes out once and in order, through a ring of two slots and its overflow. */
#include "scheduler/inbox.h"

#include "scenario.h"

enum { PRODUCERS = 2, EACH = 3, BATCH = 2 };

static struct inbox inbox;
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
        inbox_push(&inbox, &item->work);
    }
    return NULL;
}

static size_t take_batch(int latest[PRODUCERS])
{
    struct work *batch[BATCH];
    size_t count = inbox_take(&inbox, batch, 1 + model_choose(BATCH));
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

SCENARIO(inbox_with_two_at_each_end, 20000)
{
    REQUIRE(inbox_init(&inbox, 2));
    IN_PARALLEL(produce, produce, consume, consume);
    for (int latest[PRODUCERS] = {0}; !inbox_is_empty(&inbox);)
        REQUIRE(take_batch(latest) > 0);
    for (int index = 0; index < PRODUCERS * EACH; index++)
        REQUIRE(items[index / EACH][index % EACH].takes == 1);
    inbox_destroy(&inbox);
}

static void *take_all_but_one(void *unused)
{
    struct work *work;
    for (int taken = 0; taken < EACH - 1; taken++)
        REQUIRE(inbox_take(&inbox, &work, 1) == 1);
    return unused;
}

/* A worker that saw it empty would go to sleep. */
static void *look(void *unused)
{
    for (int attempt = 0; attempt < 3; attempt++)
        REQUIRE(!inbox_is_empty(&inbox));
    return unused;
}

SCENARIO(inbox_never_looks_empty_during_a_refill, 10000)
{
    struct work *first;
    REQUIRE(inbox_init(&inbox, 2));
    (void)produce(NULL);
    inbox_push(&inbox, &items[1][0].work);
    REQUIRE(inbox_take(&inbox, &first, 1) == 1);
    IN_PARALLEL(take_all_but_one, look, look);
    inbox_destroy(&inbox);
}
