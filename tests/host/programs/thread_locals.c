/* thread_locals.c: the C library takes thread-local storage out of each thread's stack. However
 * much a program has, the pool's threads start, and its code gets the stack that it was promised.
 */
#include "test.h"

#include <weir.h>

enum { MIB = 1 << 20 };

static _Thread_local volatile char storage[9 * MIB];

static int fill_the_stack(void *unused)
{
    (void)unused;
    volatile char array[7 * MIB];
    for (size_t i = sizeof array; i > 0; i -= 4096)
        array[i - 1] = storage[i] = 1;
    return array[sizeof array - 1] - 1;
}

static void fill_it_in_a_hook(int number, void *unused)
{
    (void)number;
    CHECK_EQ(fill_the_stack(unused), 0);
}

static int fill_it_in_a_blocking_call(void *unused)
{
    return fill_the_stack(unused) | weir_blocking(fill_the_stack, unused);
}

int main(void)
{
    weir_pool *pool = NULL;
    weir_task *task = NULL;
    CHECK_EQ(
        weir_pool_create(&pool, &(weir_pool_options){.workers = 2, .on_start = fill_it_in_a_hook}),
        0);
    CHECK_EQ(weir_spawn(pool, fill_it_in_a_blocking_call, NULL, &task), 0);
    return weir_join(task) | weir_pool_destroy(pool);
}
