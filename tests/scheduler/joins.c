/* joins.c: a joiner runs the work that it waits for, where it may, and nothing else. */
#include "overflow.h"
#include "process.h"

#include <fenv.h>
#include <locale.h>

enum { CHILDREN = 20, HELPERS_STACK_SIZE = 16 * MIB };

/* Where some code ran. Tasks that share a thread differ by their stacks. */
typedef struct {
    int thread;
    uintptr_t frame;
} place;

static int note_place(void *where)
{
    *(place *)where = (place){gettid(), (uintptr_t)__builtin_frame_address(0)};
    return 0;
}

static bool ran_here(const place *where)
{
    uintptr_t frame = (uintptr_t)__builtin_frame_address(0);
    return where->thread == gettid() && frame - where->frame + 64 * KIB < 128 * KIB;
}

typedef struct {
    bool children_share, is_in_place;
} expectation;

static void join_handles_oldest_first(const expectation *expected)
{
    place places[CHILDREN] = {0};
    weir_task *tasks[CHILDREN];
    for (int i = 0; i < CHILDREN; i++)
        tasks[i] = submit((weir_task_spec){
            .fn = note_place, .arg = &places[i], .share_threads = expected->children_share});
    for (int i = 0; i < CHILDREN; i++) {
        CHECK_EQ(weir_join(tasks[i]), 0);
        CHECK_EQ(ran_here(&places[i]), expected->is_in_place);
    }
}

static void join_members(const expectation *expected, int limit)
{
    place places[CHILDREN] = {0};
    weir_group *group =
        make_group((weir_group_options){.limit = limit, .share_threads = expected->children_share});
    for (int i = 0; i < CHILDREN; i++)
        spawn_members(group, 1, note_place, &places[i]);
    CHECK_EQ(weir_group_destroy(group), 0);
    for (int i = 0; i < CHILDREN; i++)
        CHECK_EQ(ran_here(&places[i]), expected->is_in_place);
}

static int join_in_each_way(void *expected)
{
    join_handles_oldest_first(expected);
    join_members(expected, 0);
    join_members(expected, 2);
    return 0;
}

static void check_joins(weir_pool_options options, bool joiner_shares, expectation expected)
{
    run_on_last_worker(
        options,
        (weir_task_spec){.fn = join_in_each_way, .arg = &expected, .share_threads = joiner_shares});
}

POOL_TEST(joins, run_queued_tasks_and_members_in_place)
{
    weir_pool_options options = {.workers = workers};
    check_joins(options, false, (expectation){.is_in_place = true});
    check_joins(options, true, (expectation){.children_share = true, .is_in_place = true});
}

POOL_TEST(joins, run_nothing_that_shares_threads_unlike_the_joiner)
{
    weir_pool_options options = {.workers = workers};
    check_joins(options, false, (expectation){.children_share = true});
    check_joins(options, true, (expectation){.children_share = false});
}

POOL_TEST(joins, run_nothing_with_unbounded_spare_threads)
{
    check_joins((weir_pool_options){.workers = workers, .spare_threads = WEIR_UNBOUNDED}, false,
                (expectation){.is_in_place = false});
}

static int join_from_deep_down(void *expected)
{
    uintptr_t floor = (uintptr_t)__builtin_frame_address(0) - TEST_BY_WIDTH(3 * MIB, 384 << 10);
    return descend_to(floor, join_in_each_way, expected);
}

POOL_TEST(joins, run_nothing_unless_stack_size_is_free)
{
    run_on_last_worker(
        (weir_pool_options){.workers = workers},
        (weir_task_spec){.fn = join_from_deep_down, .arg = &(expectation){.is_in_place = false}});
}

/* ---- What the joined task has of its own ---- */

static _Thread_local int thread_local_mark;
static const char key;

static int expect_own_state_and_change_it(void *locale)
{
    CHECK_EQ(thread_local_mark++, 1);
    CHECK(!weir_cancelled() && weir_value(&key) == NULL);
    CHECK_EQ(fegetround(), FE_TONEAREST);
    CHECK(uselocale(locale) == LC_GLOBAL_LOCALE);
    CHECK_EQ(fesetround(FE_DOWNWARD), 0);
    errno = EDOM;
    return FAILURE;
}

static int join_in_another_state(void *child)
{
    locale_t locale = duplocale(LC_GLOBAL_LOCALE);
    CHECK(uselocale(locale) == LC_GLOBAL_LOCALE);
    CHECK_EQ(fesetround(FE_UPWARD), 0);
    thread_local_mark = 1;
    errno = ERANGE;
    int status = weir_join(child);
    CHECK_EQ(errno, ERANGE);
    CHECK_EQ(thread_local_mark, 2);
    CHECK(weir_cancelled() && weir_value(&key) == child);
    CHECK_EQ(fegetround(), FE_UPWARD);
    CHECK(uselocale(LC_GLOBAL_LOCALE) == locale);
    freelocale(locale);
    return status;
}

static int join_with_a_value(void *child)
{
    return weir_with(&key, child, join_in_another_state, child);
}

static int spawn_then_join_while_cancelled(void *locale)
{
    weir_task *child = spawn(NULL, expect_own_state_and_change_it, locale);
    CHECK_EQ(weir_within(0, join_with_a_value, child), FAILURE);
    return 0;
}

POOL_TEST(joins, the_task_has_its_own_errno_locale_float_mode_values_and_cancellation)
{
    locale_t locale = newlocale(LC_ALL_MASK, "C.UTF-8", (locale_t)0);
    CHECK(locale != (locale_t)0);
    run_on_last_worker((weir_pool_options){.workers = workers},
                       (weir_task_spec){.fn = spawn_then_join_while_cancelled, .arg = locale});
    freelocale(locale);
}

/* ---- What a joiner must leave alone ---- */

typedef struct {
    weir_group *group;
    weir_task *task;
    bool by_handle;
    counter joiner;
} held_back;

static int join_held_back(void *arg)
{
    held_back *work = arg;
    (void)note_kernel_id(&work->joiner);
    int status = work->by_handle ? 0 : weir_group_wait(work->group);
    return status | weir_join(work->task);
}

/* The second member may never start, so its joiner sleeps until the group is cancelled. */
static void join_behind_a_sleeper(weir_group_options options, bool depends, bool by_handle)
{
    held_back work = {make_group(options), .by_handle = by_handle};
    counter started = 0;
    weir_task *first =
        submit((weir_task_spec){.fn = sleep_until_cancelled, .arg = &started, .group = work.group});
    hold_until_open(&started);
    work.task = submit((weir_task_spec){
        .fn = must_not_run, .group = work.group, .after = &first, .after_count = depends});
    weir_task *joiner = spawn(options.pool, join_held_back, &work);
    hold_until_open(&work.joiner);
    hold_until_asleep(count_of(&work.joiner));
    weir_group_cancel(work.group);
    CHECK_EQ(weir_join(joiner), -ECANCELED);
    CHECK_EQ(weir_join(first), -ECANCELED);
    CHECK_EQ(weir_group_destroy(work.group), -ECANCELED);
}

POOL_TEST(joins, run_nothing_past_a_limit_a_rate_or_a_dependency)
{
    weir_pool *pool = make_pool(workers);
    for (int by_handle = 0; by_handle < 2; by_handle++) {
        join_behind_a_sleeper((weir_group_options){.pool = pool, .limit = 1}, false, by_handle);
        join_behind_a_sleeper((weir_group_options){.pool = pool, .rate = 1e-3}, false, by_handle);
        join_behind_a_sleeper((weir_group_options){.pool = pool}, true, by_handle);
    }
    destroy_pool(pool);
}

/* Bystanders end only after the join, so a joiner that ran one would never return. */
typedef struct {
    weir_task *bystanders[3];
    counter count;
    latch has_joined;
} street;

static void add_bystander(street *scene)
{
    weir_task *task = spawn(NULL, await_latch, &scene->has_joined);
    scene->bystanders[count_up(&scene->count) - 1] = task;
}

static int leave_a_descendant(void *scene)
{
    add_bystander(scene);
    return 0;
}

static int join_among_bystanders(void *by_handle)
{
    street scene = {0};
    weir_group *group = make_group((weir_group_options){0});
    add_bystander(&scene);
    weir_task *child =
        submit((weir_task_spec){.fn = leave_a_descendant, .arg = &scene, .group = group});
    /* This one keeps the group's wait going while only bystanders are queued. */
    submit_member((weir_task_spec){.fn = sleep_briefly, .group = group, .share_threads = true});
    add_bystander(&scene);
    if (!*(const bool *)by_handle)
        CHECK_EQ(weir_group_wait(group), 0);
    CHECK_EQ(weir_join(child), 0);
    open_latch(&scene.has_joined);
    for (int i = 0; i < LENGTH_OF(scene.bystanders); i++)
        CHECK_EQ(weir_join(scene.bystanders[i]), 0);
    return weir_group_destroy(group);
}

POOL_TEST(joins, run_neither_an_unrelated_task_nor_a_mere_descendant)
{
    for (int by_handle = 0; by_handle < 2; by_handle++)
        run_on_last_worker(
            (weir_pool_options){.workers = workers},
            (weir_task_spec){.fn = join_among_bystanders, .arg = &(bool){by_handle}});
}

/* ---- Outside threads ---- */

typedef struct {
    weir_pool *pool;
    expectation expected;
} visit;

static int join_from_outside(void *arg)
{
    visit *plan = arg;
    return weir_run(plan->pool, join_in_each_way, &plan->expected);
}

static void check_outside_joiner(weir_pool_options options, size_t stack_size, bool helps)
{
    CHECK_EQ(unsetenv("WEIR_WORKERS"), 0);
    visit plan = {make_pool_with(options), {.is_in_place = helps}};
    occupation busy;
    outside_thread joiner;
    occupy_workers(&busy, plan.pool, weir_pool_workers(plan.pool));
    start_thread_with_stack(&joiner, stack_size, join_from_outside, &plan);
    if (helps) {
        hold_until_open(&joiner.ended);
    } else {
        hold_until_open(&joiner.kernel_id);
        hold_until_asleep(count_of(&joiner.kernel_id));
        CHECK(!is_open(&joiner.ended));
    }
    release_workers(&busy);
    CHECK_EQ(join_thread(&joiner), 0);
    destroy_pool(plan.pool);
}

TEST(outside_joins, run_in_place_while_every_worker_is_busy)
{
    check_outside_joiner((weir_pool_options){0}, HELPERS_STACK_SIZE, true);
}

TEST(outside_joins, run_nothing_on_a_small_stack)
{
    check_outside_joiner((weir_pool_options){0}, TEST_STACK_SIZE, false);
}

TEST(outside_joins, run_in_place_on_a_thread_of_another_pool)
{
    CHECK_EQ(unsetenv("WEIR_WORKERS"), 0);
    weir_pool *other = make_pool(1);
    visit plan = {make_pool(0), {.is_in_place = true}};
    occupation busy;
    occupy_workers(&busy, plan.pool, weir_pool_workers(plan.pool));
    CHECK_EQ(join_without_helping(spawn(other, join_from_outside, &plan)), 0);
    release_workers(&busy);
    destroy_pool(plan.pool);
    destroy_pool(other);
}

static void do_nothing(int number, void *unused)
{
    (void)number;
    (void)unused;
}

TEST(outside_joins, run_nothing_if_the_pool_has_hooks_or_blocks_signals)
{
    check_outside_joiner((weir_pool_options){.on_start = do_nothing}, HELPERS_STACK_SIZE, false);
    check_outside_joiner((weir_pool_options){.on_stop = do_nothing}, HELPERS_STACK_SIZE, false);
    check_outside_joiner((weir_pool_options){.block_signals = true}, HELPERS_STACK_SIZE, false);
}

typedef struct {
    weir_pool *pool;
    gauge computing;
} workshop;

static int compute_in_gauge(void *level)
{
    gauge_enter(level);
    stagger(3);
    gauge_leave(level);
    return 0;
}

static int join_computations(void *arg)
{
    workshop *shop = arg;
    CHECK_EQ(run_as_task(shop->pool, compute_in_gauge, &shop->computing), 0);
    for (int round = 0; round < 20; round++)
        run_members(shop->pool, 16, compute_in_gauge, &shop->computing);
    return 0;
}

static void check_worker_count_holds(weir_pool *pool, int workers)
{
    workshop shop = {.pool = pool};
    occupation busy;
    outside_thread joiner;
    occupy_workers(&busy, pool, workers);
    start_thread_with_stack(&joiner, HELPERS_STACK_SIZE, join_computations, &shop);
    hold_until_open(&joiner.kernel_id);
    hold_until_asleep(count_of(&joiner.kernel_id));
    CHECK_EQ(count_of(&shop.computing.peak), 0);
    release_workers(&busy);
    CHECK_EQ(join_thread(&joiner), 0);
    /* A task may sleep on a sanitizer's own lock, and then rightly loses its worker. */
    CHECK(TEST_IS_INSTRUMENTED || count_of(&shop.computing.peak) <= workers);
    destroy_pool(pool);
}

POOL_TEST(outside_joins, never_compute_beyond_a_chosen_worker_count)
{
    check_worker_count_holds(make_pool(workers), workers);
    CHECK_EQ(setenv("WEIR_WORKERS", (char[]){(char)('0' + workers), '\0'}, 1), 0);
    check_worker_count_holds(make_pool(0), workers);
}

/* ---- Trees ---- */

enum { TREE_DEPTH = 10 };

static int grow_by_handles(void *depth)
{
    int below = *(const int *)depth - 1;
    if (below < 0)
        return 0;
    weir_task *left = spawn(NULL, grow_by_handles, &below);
    weir_task *right = spawn(NULL, grow_by_handles, &below);
    int status = weir_join(left);
    return status | weir_join(right);
}

static int grow_by_groups(void *depth)
{
    int below = *(const int *)depth - 1;
    if (below >= 0)
        run_members(NULL, 2, grow_by_groups, &below);
    return 0;
}

/* With a thread for each joiner, one path from the root to a leaf would take more. */
POOL_TEST(joins, keep_a_tree_of_1024_leaves_on_few_threads)
{
    weir_fn *const trees[] = {grow_by_handles, grow_by_groups};
    for (int i = 0; i < LENGTH_OF(trees); i++) {
        weir_pool *pool = make_pool(workers);
        CHECK_EQ(join_without_helping(spawn(pool, trees[i], &(int){TREE_DEPTH})), 0);
        CHECK_EQ(settled_stats(pool).completed, (2 << TREE_DEPTH) - 1);
        CHECK_LE(stats_of(pool).peak_threads, TREE_DEPTH * workers);
        destroy_pool(pool);
    }
}
