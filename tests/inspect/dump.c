/* dump.c: weir_pool_dump lists every live task, whatever the pool is doing. */
#include "dumps.h"

static weir_task *spawn_named(weir_pool *pool, const char *name, weir_fn *fn, void *arg)
{
    return submit((weir_task_spec){.pool = pool, .name = name, .fn = fn, .arg = arg});
}

static void cancel_and_join(weir_task *task)
{
    weir_task_cancel(task);
    CHECK_EQ(weir_join(task), -ECANCELED);
}

POOL_TEST(dump, of_an_idle_pool_shows_its_workers_alone)
{
    weir_pool *pool = make_pool_with((weir_pool_options){.workers = workers, .name = "idle"});
    CHECK_EQ(run_as_task(pool, succeed, NULL), 0);
    char *text = dump_of(pool);
    check_matches(text, 1, "^pool \"idle\"");
    check_matches(text, workers, "^worker [0-9]: (busy|stealing|asleep) for [0-9]+\\.[0-9]{3} s");
    check_matches(text, 0, "^#");
    free(text);
    destroy_pool(pool);
}

POOL_TEST(dump, shows_running_and_queued_tasks_while_every_worker_is_held)
{
    /* A spare thread would run the tasks of high priority. */
    weir_pool *pool = make_pool_without_spares(workers);
    occupation busy;
    occupy_workers(&busy, pool, workers);
    /* More than the low injector's ring holds. */
    for (int i = 0; i < 900; i++)
        submit_member((weir_task_spec){
            .group = busy.group, .fn = succeed, .name = "later", .priority = i % 3 - 1});
    char *text = dump_of(pool), pattern[128];
    check_matches(text, workers, "^#[0-9]+: running on thread [0-9]+; ");
    (void)snprintf(pattern, sizeof pattern, "\"later\": queued; .*function %p, owned by group %p$",
                   (void *)(uintptr_t)succeed, (void *)busy.group);
    check_matches(text, 900, pattern);
    check_matches(text, 900 + workers, "^#");
    free(text);
    release_workers(&busy);
    destroy_pool(pool);
}

static int spawn_and_dump(void *text)
{
    weir_task *child = spawn_named(NULL, "child", succeed, NULL);
    *(char **)text = dump_of(NULL);
    return weir_join(child);
}

TEST(dump, from_a_task_shows_that_task_and_its_queued_child)
{
    /* A dump may sleep, and a spare thread would then start the child. */
    weir_pool *pool = make_pool_without_spares(1);
    char *text = NULL;
    CHECK_EQ(weir_join(spawn_named(pool, "parent", spawn_and_dump, &text)), 0);
    check_matches(text, 1, "^#1 \"parent\": running on thread 0; .*owned by its handle$");
    check_matches(text, 1, "^#2 \"child\": queued; ");
    free(text);
    destroy_pool(pool);
}

static void check_backlog(int workers, weir_group_options options, int suspended)
{
    options.pool = make_pool(workers);
    weir_group *group = make_group(options);
    counter started = 0;
    spawn_members(group, 10, sleep_until_cancelled, &started);
    hold_until_suspended(options.pool, suspended);
    char *text = dump_of(options.pool);
    check_matches(text, 9, ": in its group's backlog; ");
    check_matches(text, 10, "^#");
    free(text);
    weir_group_cancel(group);
    CHECK_EQ(weir_group_destroy(group), -ECANCELED);
    destroy_pool(options.pool);
}

POOL_TEST(dump, shows_members_held_back_by_a_limit_or_a_rate)
{
    check_backlog(workers, (weir_group_options){.limit = 1}, 1);
    /* The wait for the rate counts as suspended too. */
    check_backlog(workers, (weir_group_options){.rate = 0.001}, 2);
}

static int receive_for_ever(void *channel)
{
    char item;
    return weir_channel_receive(channel, &item, WEIR_FOREVER);
}

static int send_for_an_hour(void *channel)
{
    return weir_channel_send(channel, "x", AN_HOUR);
}

static int wait_to_read(void *descriptor)
{
    return weir_wait_fd(*(int *)descriptor, POLLIN, WEIR_FOREVER);
}

static int block_until_cancelled(void *started)
{
    return weir_blocking(compute_until_cancelled, started);
}

static int own_three_sleepers(void *started)
{
    weir_group *group = make_group((weir_group_options){0});
    for (int i = 0; i < 3; i++)
        submit_member((weir_task_spec){
            .group = group, .name = "member", .fn = sleep_until_cancelled, .arg = started});
    return weir_group_destroy(group);
}

POOL_TEST(dump, says_what_each_task_waits_for)
{
    weir_pool *pool = make_pool(workers);
    weir_channel *empty = make_channel(1, 0), *full = make_channel(1, 0);
    counter started = 0;
    int ends[2];
    CHECK_EQ(pipe(ends), 0);
    weir_task *tasks[] = {spawn_named(pool, "receiver", receive_for_ever, empty),
                          spawn_named(pool, "sender", send_for_an_hour, full),
                          spawn_named(pool, "reader", wait_to_read, &ends[0]),
                          spawn_named(pool, "blocker", block_until_cancelled, &started),
                          spawn_named(pool, "owner", own_three_sleepers, &started)};
    hold_until_suspended(pool, LENGTH_OF(tasks) + 3);

    char *text = dump_of(pool), pattern[128];
    check_matches(text, 8, ": suspended on thread [0-9]+; .*\n.*, since [0-9]+\\.[0-9]{3} s ago");
    (void)snprintf(pattern, sizeof pattern,
                   "receiver.*\n +waits for an item from channel %p,.*ago$", (void *)empty);
    check_matches(text, 1, pattern);
    (void)snprintf(pattern, sizeof pattern, "reader.*\n +waits for descriptor %d,", ends[0]);
    check_matches(text, 1, pattern);
    check_matches(text, 1, "sender.*\n +waits for room in channel .*at most another 3[56]..\\.");
    check_matches(text, 1, "blocker.*\n +waits for a blocking call");
    check_matches(text, 1, "owner.*\n +waits for group 0x.*: #[0-9] \"member\" and 2 more,");
    check_matches(text, 3, "member.*\n +waits for a timer");
    check_matches(text, 0, "^cycle");
    free(text);

    for (int i = 0; i < LENGTH_OF(tasks); i++)
        cancel_and_join(tasks[i]);
    weir_channel_destroy(empty);
    weir_channel_destroy(full);
    destroy_pool(pool);
}

TEST(dump, shows_a_woken_task_as_ready_and_names_the_code_that_holds_it_up)
{
    weir_pool *pool = make_pool_without_spares(1);
    weir_semaphore *signal = make_semaphore(0);
    weir_task *task = spawn_named(pool, "woken", acquire_permit, signal);
    hold_until_suspended(pool, 1);
    occupation busy;
    occupy_workers(&busy, pool, 1);
    weir_semaphore_release(signal);
    char *text = dump_of(pool);
    check_matches(text, 1, "\"woken\": ready to resume on thread 0; .*\n +waited for semaphore");
    check_matches(text, 1, ": running on thread 0; .*\n +holds up 1 that share its thread$");
    check_matches(text, 1, "^thread 0: carries worker 0; waits 1$");
    free(text);
    release_workers(&busy);
    CHECK_EQ(weir_join(task), 0);
    weir_semaphore_destroy(signal);
    destroy_pool(pool);
}

static weir_pool *other_pool;

static int join_in_other_pool(void *started)
{
    return run_as_task(other_pool, sleep_until_cancelled, started);
}

TEST(dump, a_task_that_runs_what_it_joins_in_another_pool_is_not_ready)
{
    weir_pool *pool = make_pool(1);
    other_pool = make_pool(0);
    counter started = 0;
    weir_task *task = spawn_named(pool, "joiner", join_in_other_pool, &started);
    hold_until_count(&started, 1);
    char *text = dump_of(pool);
    check_matches(text, 1, "\"joiner\": (suspended|running)");
    free(text);
    cancel_and_join(task);
    destroy_pool(other_pool);
    destroy_pool(pool);
}

static int sleep_in_body(int64_t index, void *started)
{
    (void)index;
    return sleep_until_cancelled(started);
}

static int run_sleepy_loop(void *started)
{
    return weir_for(0, 3, sleep_in_body, started, &(weir_for_options){.limit = 3, .name = "naps"});
}

POOL_TEST(dump, shows_the_suspended_lanes_of_a_loop)
{
    weir_pool *pool = make_pool(workers);
    counter started = 0;
    weir_task *task = spawn_named(pool, "looper", run_sleepy_loop, &started);
    hold_until_suspended(pool, 3);
    char *text = dump_of(pool), pattern[64];
    check_matches(text, 3, "waits for a timer, in loop \"naps\"");
    (void)snprintf(pattern, sizeof pattern, "stolen job of task %p$", (void *)task);
    check_matches(text, 2, pattern);
    free(text);
    cancel_and_join(task);
    destroy_pool(pool);
}

TEST(dump, keeps_any_name_on_one_line_of_text)
{
    static const char *const names[][2] = {
        {"a\"b\\c\n#9\x1b[2J", "\"a\\\"b\\\\c\\u000a#9\\u001b[2J\""},
        {"é€😀", "\"é€😀\""},
        {"%s%n", "\"%s%n\""},
        {"\xff\xc0\xaf", "\"\\ufffd\\ufffd\\ufffd\""},            /* never valid; overlong */
        {"\xed\xa0\x80.", "\"\\ufffd\\ufffd\\ufffd.\""},          /* a surrogate */
        {"\xf4\x90\x80\x80", "\"\\ufffd\\ufffd\\ufffd\\ufffd\""}, /* past U+10FFFF */
        {"cut\xe2\x82", "\"cut\\ufffd\\ufffd\""},
        {"\xc2\x9b\xe2\x80\xa8", "\"\\u009b\\u2028\""}};
    weir_pool *pool = make_pool(1);
    occupation busy;
    occupy_workers(&busy, pool, 1);
    for (int i = 0; i < LENGTH_OF(names); i++)
        submit_member((weir_task_spec){.group = busy.group, .fn = succeed, .name = names[i][0]});
    char long_name[5000] = {0};
    memset(long_name, 'x', sizeof long_name - 1);
    submit_member((weir_task_spec){.group = busy.group, .fn = succeed, .name = long_name});
    char *text = dump_of(pool);
    for (int i = 0; i < LENGTH_OF(names); i++)
        CHECK(strstr(text, names[i][1]) != NULL);
    check_matches(text, 1, "\"x{200}\"");
    check_matches(text, LENGTH_OF(names) + 2, "^#");
    free(text);
    release_workers(&busy);
    destroy_pool(pool);
}

TEST(dump, reports_a_bad_stream)
{
    weir_pool *pool = make_pool(1);
    CHECK_EQ(weir_pool_dump(pool, NULL), -EINVAL);
    FILE *full = fopen("/dev/full", "we");
    CHECK(full != NULL);
    CHECK_EQ(weir_pool_dump(pool, full), -ENOSPC);
    (void)fclose(full);
    destroy_pool(pool);
}

static int destroy_it(void *pool)
{
    return weir_pool_destroy(pool);
}

POOL_TEST(dump, shows_the_task_that_holds_up_the_destruction_of_a_pool)
{
    weir_pool *pool = make_pool(workers);
    counter started = 0;
    weir_task *task = spawn_named(pool, "forgotten", sleep_until_cancelled, &started), *probe;
    hold_until_suspended(pool, 1);
    outside_thread destroyer;
    start_thread(&destroyer, destroy_it, pool);
    while (weir_spawn(pool, succeed, NULL, &probe) == 0)
        CHECK_EQ(weir_join(probe), 0);
    char *text = dump_of(pool);
    check_matches(text, 1, "^#1 \"forgotten\": suspended");
    free(text);
    cancel_and_join(task);
    CHECK_EQ(join_thread(&destroyer), 0);
}

static void dump_from_hook(int worker, void *dumps)
{
    (void)worker;
    free(dump_of(NULL));
    count_up(dumps);
}

POOL_TEST(dump, works_while_workers_start_and_stop)
{
    counter dumps = 0;
    destroy_pool(make_pool_with((weir_pool_options){
        .workers = workers, .on_start = dump_from_hook, .on_stop = dump_from_hook, .arg = &dumps}));
    CHECK_EQ(count_of(&dumps), 2 * workers);
}

/* ---- Against a pool that keeps changing: the sanitizers see a stale read ---- */

static int yield_in_body(int64_t index, void *unused)
{
    (void)unused;
    return index % 2 ? weir_yield() : 0;
}

static int churn_once(weir_group_options options)
{
    char *name = strdup("passing");
    weir_group *group = make_group(options);
    weir_fn *const bodies[] = {succeed, yield_once, sleep_briefly, fork_a_tree, succeed};
    for (int i = 0; i < LENGTH_OF(bodies); i++)
        submit_member(
            (weir_task_spec){.group = group, .fn = bodies[i], .name = name, .priority = i % 3 - 1});
    CHECK_EQ(weir_for(0, 8, yield_in_body, NULL, &(weir_for_options){.name = name}), 0);
    CHECK_EQ(weir_join(spawn_named(NULL, name, succeed, NULL)), 0);
    if (options.limit == 1)
        weir_group_cancel(group);
    int status = weir_group_destroy(group);
    free(name);
    return status == -ECANCELED ? 0 : status;
}

static int churn(void *stop)
{
    for (int round = 0; !is_open(stop); round++)
        CHECK_EQ(churn_once((weir_group_options){.limit = round % 3, .rate = round % 2 * 2e4}), 0);
    return 0;
}

static int dump_repeatedly(void *pool)
{
    for (int round = 0; round < 40; round++) {
        /* So that each dump meets another state. */
        for (uint64_t done = stats_of(pool).completed; stats_of(pool).completed == done;)
            hold_briefly();
        char *text = dump_of(pool);
        check_matches(text, 4, "^#[0-9]+ \"churn\"");
        check_matches(text, 0, "^cycle");
        free(text);
    }
    return 0;
}

POOL_TEST(dump, is_safe_from_two_threads_while_tasks_come_and_go)
{
    weir_pool *pool = make_pool(workers);
    weir_group *group = make_group((weir_group_options){.pool = pool});
    latch stop = 0;
    for (int i = 0; i < 4; i++)
        submit_member((weir_task_spec){.group = group, .fn = churn, .arg = &stop, .name = "churn"});
    outside_thread other;
    start_thread(&other, dump_repeatedly, pool);
    CHECK_EQ(dump_repeatedly(pool), 0);
    CHECK_EQ(join_thread(&other), 0);
    open_latch(&stop);
    CHECK_EQ(weir_group_destroy(group), 0);
    destroy_pool(pool);
}

POOL_TEST(dump, shows_each_held_task_once_with_what_it_starts_after)
{
    weir_pool *pool = make_pool(workers), *other = make_pool(1);
    weir_group *group = make_group((weir_group_options){.pool = pool});
    counter started = 0;
    weir_task *foreign = spawn(other, sleep_until_cancelled, &started);
    weir_use uses[] = {{&started, true}, {&foreign, true}};
    weir_task_spec spec = {.fn = sleep_until_cancelled, .arg = &started, .group = group};
    spec.uses = uses;
    spec.use_count = 2;
    spec.name = "writer";
    submit_member(spec);
    uses[0].writes = uses[1].writes = false;
    spec.name = "reader";
    submit_member(spec);
    submit_member(spec);
    uses[0].writes = true;
    spec.name = "rewriter";
    submit_member(spec);
    spec.use_count = 0;
    spec.after = &foreign;
    spec.after_count = 1;
    spec.name = "follower";
    submit_member(spec);

    for (int round = 0; round < 2; round++) {
        char *text = dump_of(pool);
        check_matches(text, 4, ": held by its dependencies; task ");
        check_matches(text, 2, "\"reader\": held.*\n    starts after #[0-9] \"writer\"$");
        check_matches(text, 1, "\"rewriter\": held.*\n    starts after #[0-9] .* and 2 more$");
        check_matches(text, 1, "\"follower\": held.*\n    starts after a task of another pool$");
        free(text);
    }
    char *text = dump_of(other);
    check_matches(text, 0, "held by");
    free(text);
    weir_group_cancel(group);
    CHECK_EQ(weir_group_destroy(group), -ECANCELED);
    weir_task_cancel(foreign);
    CHECK_EQ(weir_join(foreign), -ECANCELED);
    destroy_pool(pool);
    destroy_pool(other);
}

static weir_task *behind_itself;

static int join_a_task_behind_itself(void *group)
{
    weir_use use = {group, true};
    behind_itself =
        submit((weir_task_spec){.fn = must_not_run, .group = group, .uses = &use, .use_count = 1});
    return weir_task_wait(behind_itself, WEIR_FOREVER);
}

POOL_TEST(dump, shows_tasks_held_behind_one_that_was_cancelled)
{
    weir_pool *pool = make_pool(workers);
    weir_group *group = make_group((weir_group_options){.pool = pool});
    counter started = 0;
    weir_task_spec spec = {.fn = sleep_until_cancelled,
                           .arg = &started,
                           .group = group,
                           .uses = &(weir_use){&started, true},
                           .use_count = 1};
    submit_member(spec);
    weir_task *cancelled = submit(spec);
    spec.name = "behind";
    submit_member(spec);
    submit_member(spec);
    weir_task_cancel(cancelled);
    hold_until_suspended(pool, 1);
    char *text = dump_of(pool);
    check_matches(text, 2, "^#[0-9]+ \"behind\"");
    free(text);
    weir_group_cancel(group);
    CHECK_EQ(weir_group_destroy(group), -ECANCELED);
    CHECK_EQ(weir_join(cancelled), -ECANCELED);
    destroy_pool(pool);
}

POOL_TEST(dump, finds_a_cycle_through_a_dependency)
{
    weir_pool *pool = make_pool(workers);
    weir_group *group = make_group((weir_group_options){.pool = pool});
    weir_use use = {group, true};
    submit_member((weir_task_spec){.fn = join_a_task_behind_itself,
                                   .arg = group,
                                   .group = group,
                                   .uses = &use,
                                   .use_count = 1});
    hold_until_suspended(pool, 1);
    char *text = dump_of(pool);
    check_matches(text, 1, "^cycle: #1 waits for #2, which waits for #1$");
    free(text);
    weir_group_cancel(group);
    CHECK_EQ(weir_group_destroy(group), -ECANCELED);
    CHECK_EQ(weir_join(behind_itself), -ECANCELED);
    destroy_pool(pool);
}

TEST(dump, shows_the_spare_thread_that_has_taken_a_waiting_tasks_worker)
{
    weir_pool *pool = make_pool(1);
    counter started = 0;
    weir_task *sleeper = spawn_named(pool, "sleeper", sleep_until_cancelled, &started);
    hold_until_suspended(pool, 1);
    occupation busy;
    occupy_workers(&busy, pool, 1);
    char *text = dump_of(pool);
    check_matches(text, 1, "^thread 0: no worker; waits 1$");
    check_matches(text, 1, "^thread 1: carries worker 0; waits 0$");
    check_matches(text, 0, "holds up");
    free(text);
    release_workers(&busy);
    cancel_and_join(sleeper);
    destroy_pool(pool);
}
