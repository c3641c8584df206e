/* affinity.c: pinning is for workers alone, inside the mask that the program was given. */
#include "child.h"
#include "contexts.h"
#include "process.h"
#include "workload.h"

#include <sched.h>
#include <stdlib.h>

static cpu_set_t own_mask(void)
{
    cpu_set_t mask;
    CHECK_EQ(sched_getaffinity(0, sizeof mask, &mask), 0);
    return mask;
}

static int expect_mask(void *expected)
{
    cpu_set_t mask = own_mask();
    return CPU_EQUAL(&mask, (cpu_set_t *)expected) ? 0 : FAILURE;
}

static cpu_set_t keep_to_the_last_cpu(void)
{
    cpu_set_t mask = own_mask();
    for (int cpu = 0; CPU_COUNT(&mask) > 1; cpu++)
        CPU_CLR(cpu, &mask);
    CHECK_EQ(sched_setaffinity(0, sizeof mask, &mask), 0);
    return mask;
}

POOL_TEST(affinity, the_callers_own_never_changes)
{
    cpu_set_t original = own_mask();
    for (weir_pinning pinning = WEIR_PIN_AUTO; pinning <= WEIR_PIN_CORES; pinning++) {
        weir_pool *pool =
            make_pool_with((weir_pool_options){.workers = workers, .pinning = pinning});
        CHECK_EQ(weir_run(pool, use_everything, NULL), 0);
        CHECK_EQ(weir_run(pool, expect_mask, &original), 0);
        destroy_pool(pool);
        CHECK_EQ(expect_mask(&original), 0);
    }
}

static int expect_mask_in_a_child(void *expected)
{
    return run_in_child(expect_mask, expected);
}

static int expect_mask_in_a_blocking_call(void *expected)
{
    return weir_blocking(expect_mask, expected);
}

POOL_TEST(affinity, a_child_process_and_a_blocking_call_have_the_full_mask)
{
    cpu_set_t original = own_mask();
    weir_pool *pool = make_pool(workers);
    CHECK_EQ(expect_mask_in_a_child(&original), 0);
    CHECK_EQ(run_as_task(pool, expect_mask_in_a_child, &original), 0);
    run_members(pool, 10, expect_mask_in_a_blocking_call, &original);
    destroy_pool(pool);
}

static int count_default_workers(void *unused)
{
    weir_pool *pool = make_pool(0);
    int workers = weir_pool_workers(pool);
    destroy_pool(pool);
    return workers | succeed(unused);
}

TEST(affinity, a_pool_made_on_a_pinned_worker_is_not_confined_to_its_share)
{
    weir_pool *pool = make_pool(0);
    CHECK_EQ(run_as_task(pool, count_default_workers, NULL), weir_pool_workers(pool));
    destroy_pool(pool);
}

typedef struct {
    pthread_mutex_t mutex;
    cpu_set_t covered;
    int sum;
} shares;

static void add_share(int worker, void *arg)
{
    (void)worker;
    shares *all = arg;
    cpu_set_t mask = own_mask();
    pthread_mutex_lock(&all->mutex);
    CPU_OR(&all->covered, &all->covered, &mask);
    all->sum += CPU_COUNT(&mask);
    pthread_mutex_unlock(&all->mutex);
}

/* Returns the sum of the sizes of the workers' masks. */
static int expect_workers_to_cover_the_mask(int workers, weir_pinning pinning)
{
    shares all = {.mutex = PTHREAD_MUTEX_INITIALIZER};
    destroy_pool(make_pool_with((weir_pool_options){
        .workers = workers, .pinning = pinning, .on_start = add_share, .arg = &all}));
    CHECK_EQ(expect_mask(&all.covered), 0);
    return all.sum;
}

POOL_TEST(affinity, workers_share_out_the_whole_mask_and_never_leave_it)
{
    CHECK_EQ(unsetenv("WEIR_PIN"), 0);
    cpu_set_t original = own_mask();
    int cpus = CPU_COUNT(&original);
    CHECK_EQ(expect_workers_to_cover_the_mask(workers, WEIR_PIN_OFF), workers * cpus);
    int sum = expect_workers_to_cover_the_mask(workers, WEIR_PIN_AUTO);
    CHECK(workers > cpus || sum == cpus);
    keep_to_the_last_cpu();
    CHECK_EQ(expect_workers_to_cover_the_mask(workers, WEIR_PIN_AUTO), workers);
}

TEST(affinity, one_cpu_gives_one_worker)
{
    CHECK_EQ(unsetenv("WEIR_WORKERS"), 0);
    keep_to_the_last_cpu();
    CHECK_EQ(weir_pool_workers(NULL), 1);
    CHECK_EQ(use_the_default_pool(NULL), 0);
}

/* Were each hand-over to cost a whole time slice of spinning, this would pass its timeout. */
POOL_TEST(affinity, spinning_workers_do_not_starve_a_submitter_on_their_cpu)
{
    keep_to_the_last_cpu();
    weir_pool *pool = make_pool(workers);
    for (int round = 0; round < TEST_SCALE(10000, 1000); round++)
        CHECK_EQ(run_as_task(pool, return_int_at, &round), round);
    destroy_pool(pool);
}

/* As `taskset --all-tasks` does. */
static void set_every_threads_mask(const cpu_set_t *mask)
{
    DIR *listing = opendir("/proc/self/task");
    CHECK(listing != NULL);
    for (const struct dirent *entry = readdir(listing); entry != NULL; entry = readdir(listing))
        (void)sched_setaffinity((int)strtol(entry->d_name, NULL, 10), sizeof *mask, mask);
    closedir(listing);
}

static int note_team_size(int rank, int size, void *seen)
{
    if (rank == 0)
        *(int *)seen = size;
    return 0;
}

/* A team has no more members than there are active workers. */
static void work_until_active(int workers)
{
    for (int size = 0; size != workers; hold_briefly()) {
        CHECK_EQ(run_as_task(NULL, succeed, NULL), 0);
        CHECK_EQ(weir_team(NULL, 0, note_team_size, &size), 0);
        for (int again = 0, other = size; workers == 1 && again < 100; again++) {
            CHECK_EQ(weir_team(NULL, 0, note_team_size, &other), 0);
            size = other > size ? other : size;
        }
    }
}

TEST(affinity, the_default_pool_follows_a_mask_that_shrinks_and_returns)
{
    cpu_set_t original = own_mask();
    CHECK_EQ(unsetenv("WEIR_WORKERS"), 0);
    int workers = weir_pool_workers(NULL);
    work_until_active(workers);
    cpu_set_t narrow = keep_to_the_last_cpu();
    set_every_threads_mask(&narrow);
    work_until_active(1);
    run_members(NULL, 20, expect_mask, &narrow);
    set_every_threads_mask(&original);
    work_until_active(workers);
}

static int use_the_default_pool_from_one_cpu(void *unused)
{
    keep_to_the_last_cpu();
    return use_the_default_pool(unused);
}

TEST(affinity, the_default_pool_has_the_main_threads_cpus_whoever_calls_first)
{
    outside_thread first;
    cpu_set_t original = own_mask();
    CHECK_EQ(unsetenv("WEIR_WORKERS"), 0);
    start_thread(&first, use_the_default_pool_from_one_cpu, NULL);
    CHECK_EQ(join_thread(&first), 0);
    CHECK_EQ(weir_pool_workers(NULL), count_default_workers(NULL));
    CHECK_EQ(run_as_task(NULL, expect_mask_in_a_blocking_call, &original), 0);
}
