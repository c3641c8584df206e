/* thread_state.c: what the C library keeps for each thread stays with a task that waits. */
#include "fixtures.h"

#include <locale.h>
#include <netdb.h>

enum { TASKS = 24 };

static locale_t threads_locale;

static void use_the_threads_locale(int worker, void *unused)
{
    (void)worker;
    (void)unused;
    CHECK(uselocale(threads_locale) != (locale_t)0);
}

/* Runs the tasks on as few threads as there are workers. Each waits until all have begun. */
static void run_sharing_threads(int workers, weir_fn *fn)
{
    threads_locale = newlocale(LC_ALL_MASK, "C.UTF-8", (locale_t)0);
    CHECK(threads_locale != (locale_t)0);
    weir_pool *pool =
        make_pool_with((weir_pool_options){.workers = workers, .on_start = use_the_threads_locale});
    counter begun = 0;
    run_members(pool, TASKS, fn, &begun);
    destroy_pool(pool);
    freelocale(threads_locale);
}

static int keep_a_locale(void *begun)
{
    locale_t own = duplocale(threads_locale);
    CHECK(own != (locale_t)0 && own != threads_locale);
    CHECK(uselocale(own) == threads_locale);
    count_up(begun);
    await_count(begun, TASKS);
    CHECK(uselocale(threads_locale) == own);
    freelocale(own);
    return 0;
}

POOL_TEST(thread_state, a_task_starts_in_its_threads_locale_and_keeps_its_own)
{
    run_sharing_threads(workers, keep_a_locale);
}

static int keep_a_resolver_error(void *begun)
{
    int own = h_errno = count_up(begun);
    await_count(begun, TASKS);
    CHECK_EQ(h_errno, own);
    return 0;
}

POOL_TEST(thread_state, a_task_keeps_its_h_errno)
{
    run_sharing_threads(workers, keep_a_resolver_error);
}

static int wait_under_a_cleanup_handler(void *begun)
{
    counter cleanups = 0;
    pthread_cleanup_push(count_discard, &cleanups);
    count_up(begun);
    await_count(begun, TASKS);
    pthread_cleanup_pop(1);
    CHECK_EQ(count_of(&cleanups), 1);
    return 0;
}

POOL_TEST(thread_state, tasks_pop_their_own_cleanup_handlers_in_any_order)
{
    run_sharing_threads(workers, wait_under_a_cleanup_handler);
}
