/* permits.c: admission keeps to the capacity, loses no permit, and leaves nobody waiting. */
#include "platform/memory.h"
#include "pool/admission.h"
#include "scenario.h"

enum { SPAWNERS = 3, ROUNDS = 2 };

static weir_pool *pool; /* without workers: only its permits are in use */
static struct permit_cache permit_caches[SPAWNERS];
static struct meter holders;
static int sole_holders_note;

static void *admit_and_end(void *index)
{
    struct parentage child = {0};
    for (int round = 0; round < ROUNDS; round++) {
        bool is_patient = model_choose(4) > 0;
        struct patience patience = {.deadline =
                                        is_patient ? WEIR_FOREVER : deadline_after(WEIR_MS(1))};
        int status = admission_acquire(pool, &permit_caches[(intptr_t)index], &child, &patience);
        if (status == -ETIMEDOUT && !is_patient)
            continue;
        REQUIRE(status == 0 && meter_add(&holders, 1) <= (int)pool->permits.capacity);
        if (pool->permits.capacity == 1)
            sole_holders_note++;
        (void)meter_add(&holders, -1);
        /* A task may end on any worker. */
        permits_give(&pool->permits, &permit_caches[model_choose(SPAWNERS)]);
    }
    return NULL;
}

static void contend_for(size_t capacity)
{
    pool = allocate_lines(sizeof *pool);
    pool->permits.capacity = capacity;
    pool->permits.permit_caches = permit_caches;
    pool->permits.permit_cache_count = SPAWNERS;
    IN_PARALLEL(admit_and_end, admit_and_end, admit_and_end);
    REQUIRE(permits_held(&pool->permits) == 0 && list_is_empty(&pool->permits.waiters));
}

SCENARIO(permits_with_one_for_three, 5000)
{
    contend_for(1);
}

SCENARIO(permits_with_two_for_three, 5000)
{
    contend_for(2);
}

static struct meter running;

static int count_in_and_out(void *ran)
{
    REQUIRE(meter_add(&running, 1) == 1);
    ++*(int *)ran;
    return meter_add(&running, -1);
}

static void *submit_twice(void *unused)
{
    int ran[2] = {0};
    weir_task *tasks[2];
    for (int index = 0; index < 2; index++)
        REQUIRE(weir_spawn(pool, count_in_and_out, &ran[index], &tasks[index]) == 0);
    for (int index = 0; index < 2; index++)
        REQUIRE(weir_join(tasks[index]) == 0 && ran[index] == 1);
    return unused;
}

SCENARIO(permits_in_a_pool_of_capacity_one, 1000)
{
    pool = pool_of(2, 1);
    IN_PARALLEL(submit_twice, submit_twice);
    REQUIRE(weir_pool_destroy(pool) == 0);
}
