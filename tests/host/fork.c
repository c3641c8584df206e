/* fork.c: the child of a process that uses weir. */
#include "base/context.h"
#include "child.h"
#include "platform/loader.h"
#include "process.h"
#include "wait/scope.h"
#include "workload.h"

#include <fcntl.h>
#include <link.h>

/* A sanitizer's own locks are not safe across fork, so there the parent first comes to rest. */
static int fork_at_rest(weir_fn *fn, void *arg)
{
    hold_until_others_sleep();
    return run_in_child(fn, arg);
}

static int use_new_pools(void *unused)
{
    run_in_new_pool(2, use_everything, NULL);
    return use_the_default_pool(unused);
}

static int use_new_pools_and_fork_again(void *unused)
{
    return use_new_pools(unused) | fork_at_rest(use_new_pools, unused);
}

TEST(fork, a_child_and_a_grandchild_have_working_pools_and_the_parent_keeps_its_own)
{
    CHECK_EQ(use_the_default_pool(NULL), 0);
    CHECK_EQ(fork_at_rest(use_new_pools_and_fork_again, NULL), 0);
    CHECK_EQ(use_the_default_pool(NULL), 0);
}

typedef struct {
    weir_pool *pool;
    weir_task *task;
    weir_group *group;
    weir_token *token;
    weir_semaphore *semaphore;
    weir_channel *channel;
} heirlooms;

static int use_heirlooms(void *arg)
{
    const heirlooms *old = arg;
    weir_task *task = NULL;
    weir_group *group = NULL;
    counter calls = 0;
    CHECK_EQ(weir_spawn(old->pool, must_not_run, NULL, &task), -ESTALE);
    CHECK_EQ(weir_run(old->pool, must_not_run, NULL), -ESTALE);
    CHECK_EQ(weir_for(0, 9, count_index, &calls, &(weir_for_options){.pool = old->pool}), -ESTALE);
    CHECK_EQ(weir_for(0, 9, count_index, &calls, &(weir_for_options){.token = old->token}),
             -ESTALE);
    CHECK_EQ(weir_group_create(&group, &(weir_group_options){.pool = old->pool}), -ESTALE);
    CHECK_EQ(weir_group_create(&group, &(weir_group_options){.token = old->token}), -ESTALE);
    CHECK_EQ(weir_group_spawn(old->group, must_not_run, NULL), -ESTALE);
    CHECK_EQ(weir_group_wait(old->group), -ESTALE);
    weir_task_spec follower = {.fn = must_not_run, .after = &old->task, .after_count = 1};
    CHECK_EQ(weir_submit(&follower, &task), -ESTALE);
    CHECK_EQ(weir_task_wait(old->task, WEIR_FOREVER), -ESTALE);
    CHECK_EQ(weir_semaphore_acquire(old->semaphore, WEIR_FOREVER), -ESTALE);
    CHECK_EQ(weir_channel_send(old->channel, "x", WEIR_FOREVER), -ESTALE);
    CHECK_EQ(weir_channel_receive(old->channel, &(char){0}, WEIR_FOREVER), -ESTALE);

    /* These cannot report, and must neither hang nor reach the parent. */
    (void)stats_of(old->pool);
    weir_task_cancel(old->task);
    weir_group_cancel(old->group);
    weir_token_cancel(old->token);
    weir_semaphore_release(old->semaphore);
    weir_channel_close(old->channel);

    CHECK_EQ(weir_join(old->task), -ESTALE);
    CHECK_EQ(weir_group_destroy(old->group), -ESTALE);
    weir_token_destroy(old->token);
    weir_semaphore_destroy(old->semaphore);
    weir_channel_destroy(old->channel);
    CHECK_EQ(weir_pool_destroy(old->pool), -ESTALE);
    return use_the_default_pool(NULL);
}

POOL_TEST(fork, inherited_objects_are_stale_and_the_parents_are_untouched)
{
    heirlooms old = {.pool = make_pool(workers),
                     .token = make_token(),
                     .semaphore = make_semaphore(0),
                     .channel = make_channel(1, 1)};
    old.group = make_group((weir_group_options){.pool = old.pool, .token = old.token});
    old.task = spawn(old.pool, acquire_permit, old.semaphore);
    spawn_members(old.group, 2, acquire_permit, old.semaphore);
    hold_until_suspended(old.pool, 3);
    CHECK_EQ(fork_at_rest(use_heirlooms, &old), 0);

    for (int i = 0; i < 3; i++)
        weir_semaphore_release(old.semaphore);
    CHECK_EQ(weir_join(old.task) | weir_group_destroy(old.group), 0);
    CHECK_EQ(run_as_task(old.pool, use_everything, NULL), 0);
    weir_token_destroy(old.token);
    weir_semaphore_destroy(old.semaphore);
    weir_channel_destroy(old.channel);
    destroy_pool(old.pool);
}

static int churn(void *over)
{
    while (!is_open(over))
        CHECK_EQ(use_new_pools(NULL), 0);
    return 0;
}

TEST(fork, may_come_at_any_moment_of_another_threads_work)
{
    latch over = 0;
    outside_thread thread;
    start_thread(&thread, churn, &over);
    for (int round = 0; round < TEST_SCALE(40, 0); round++)
        CHECK_EQ(run_in_child(use_new_pools, NULL), 0);
    open_latch(&over);
    CHECK_EQ(join_thread(&thread), 0);
    CHECK_EQ(fork_at_rest(use_new_pools, NULL), 0);
}

typedef struct {
    latch is_inside, may_leave;
} loader_visit;

static int stay_in_the_loader(struct dl_phdr_info *library, size_t size, void *arg)
{
    loader_visit *visit = arg;
    (void)library;
    (void)size;
    open_latch(&visit->is_inside);
    hold_until_open(&visit->may_leave);
    return 0;
}

static int visit_the_loader(void *visit)
{
    return dl_iterate_phdr(stay_in_the_loader, visit);
}

static int look_for_libraries(void *unused)
{
    (void)unused;
    CHECK(!loader_has((const char *[]){"libabsent", NULL}));
    return loader_has((const char *[]){"libabsent", "libc", "ld", NULL});
}

static int use_new_pools_and_look_for_libraries(void *unused)
{
    CHECK_EQ(use_new_pools(unused), 0);
    return look_for_libraries(unused);
}

TEST(fork, may_come_while_another_thread_lists_the_loaded_libraries)
{
    int is_dynamic = look_for_libraries(NULL);
    loader_visit visit = {0};
    outside_thread thread;
    start_thread(&thread, visit_the_loader, &visit);
    hold_until_open(&visit.is_inside);
    CHECK_EQ(fork_at_rest(use_new_pools_and_look_for_libraries, NULL), is_dynamic);
    open_latch(&visit.may_leave);
    CHECK_EQ(join_thread(&thread), 0);
}

static bool handler_uses_weir;

static void prepare_to_fork(void)
{
    if (handler_uses_weir)
        run_in_new_pool(2, use_everything, NULL);
}

__attribute__((constructor)) static void add_fork_handler(void)
{
    (void)pthread_atfork(prepare_to_fork, NULL, NULL);
}

TEST(fork, a_handler_that_the_program_adds_as_it_starts_may_wait_for_tasks)
{
    handler_uses_weir = true;
    CHECK_EQ(run_in_child(fail, NULL), FAILURE);
}

static int fork_now(void *child)
{
    hold_until_others_sleep();
    *(pid_t *)child = fork();
    return 0;
}

static int fork_under_shield(void *child)
{
    return weir_shield(fork_now, child);
}

static int sleep_for_an_hour(void *unused)
{
    (void)unused;
    return weir_sleep(AN_HOUR);
}

/* The lock stands for a task of the parent's that is just beginning to wait. */
static int fork_beside_a_waiting_task(void *arg)
{
    weir_fn *const *fork_somehow = arg;
    counter started = 0;
    pid_t child = -1;
    weir_task *task = spawn(NULL, sleep_until_cancelled, &started);
    hold_until_suspended(NULL, 1);
    struct scope *scope = context_read()->scope;
    lock_acquire(&scope->lock);
    CHECK_EQ((*fork_somehow)(&child), 0);
    if (child == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        CHECK_EQ(weir_within(WEIR_MS(1), sleep_for_an_hour, NULL), -ETIMEDOUT);
        _exit(use_new_pools(NULL));
    }
    lock_release(&scope->lock);
    int status = -1;
    CHECK_EQ(waitpid(child, &status, 0), child);
    weir_task_cancel(task);
    CHECK_EQ(weir_join(task), -ECANCELED);
    return status;
}

TEST(fork, a_child_made_under_a_timeout_may_wait_and_spawn)
{
    weir_fn *ways[] = {fork_now, fork_under_shield};
    for (int way = 0; way < LENGTH_OF(ways); way++)
        CHECK_EQ(weir_within(AN_HOUR, fork_beside_a_waiting_task, &ways[way]), 0);
}

TEST(fork, succeeds_beside_thousands_of_stacks)
{
    enum { SLEEPERS = TEST_SCALE(TEST_BY_WIDTH(8000, 1000), 100) };
    weir_pool *pool = make_pool(2);
    weir_group *group = make_sharing_group(pool);
    counter started = 0;
    spawn_members(group, SLEEPERS, sleep_until_cancelled, &started);
    hold_until_suspended(pool, SLEEPERS);
    CHECK_EQ(fork_at_rest(fail, NULL), FAILURE);
    weir_group_cancel(group);
    CHECK_EQ(weir_group_destroy(group), -ECANCELED);
    destroy_pool(pool);
}

static int become_a_shell(void *unused)
{
    execl("/bin/sh", "sh", "-c", "exit 7", (char *)NULL);
    return fail(unused);
}

static int fork_and_exec(void *unused)
{
    CHECK_EQ(sleep_briefly(NULL), 0);
    CHECK_EQ(run_in_child(become_a_shell, NULL), 7);
    return sleep_briefly(unused);
}

POOL_TEST(fork, a_child_made_inside_a_task_may_exec)
{
    run_in_new_pool(workers, fork_and_exec, NULL);
}

static int fork_and_wait_in_child(void *unused)
{
    (void)unused;
    counter runs = 0;
    weir_task *queued = spawn(NULL, count_call, &runs);
    pid_t child = fork();
    if (child == 0) {
        int runs_before = count_of(&runs);
        _exit(weir_sleep(WEIR_MS(20)) != 0 || count_of(&runs) != runs_before);
    }
    int status;
    CHECK_EQ(waitpid(child, &status, 0), child);
    CHECK_EQ(status, 0);
    return weir_join(queued);
}

POOL_TEST(fork, a_wait_in_such_a_child_runs_none_of_the_parents_tasks)
{
    run_in_new_pool(workers, fork_and_wait_in_child, NULL);
}

static bool stays_open_across_exec(int fd)
{
    return fcntl(fd, F_GETFD) == 0;
}

static int count_inheritable_descriptors(void)
{
    int count = 0;
    for (int fd = 0; fd < 1024; fd++)
        count += stays_open_across_exec(fd);
    return count;
}

TEST(fork, no_descriptor_of_weirs_survives_an_exec)
{
    int before = count_inheritable_descriptors();
    weir_token *token = make_token();
    CHECK_EQ(use_the_default_pool(NULL), 0);
    CHECK_EQ(count_inheritable_descriptors(), before);
    weir_token_destroy(token);
}
