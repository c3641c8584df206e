/* quiet.c: weir prints nothing, and an idle pool does nothing. */
#include "child.h"
#include "process.h"
#include "workload.h"

#include <sys/stat.h>

static int work_and_fail_into(void *file)
{
    CHECK_LE(0, dup2(fileno(file), STDOUT_FILENO));
    CHECK_LE(0, dup2(fileno(file), STDERR_FILENO));
    run_in_new_pool(8, use_everything, NULL);
    weir_pool *pool = NULL;
    CHECK_EQ(weir_pool_create(&pool, &(weir_pool_options){.workers = -1}), -EINVAL);
    CHECK_EQ(setenv("WEIR_WORKERS", "many", 1), 0);
    CHECK_EQ(weir_pool_create(&pool, NULL), WEIR_BAD_WORKERS);
    CHECK_EQ(unsetenv("WEIR_WORKERS"), 0);
    return fork_a_tree(NULL) | fflush(NULL);
}

static int work_under_wrong_settings(void *file)
{
    CHECK_LE(0, dup2(fileno(file), STDERR_FILENO));
    CHECK_EQ(setenv("WEIR_WORKERS", "many", 1) | setenv("WEIR_PIN", "maybe", 1), 0);
    return use_the_default_pool(NULL);
}

TEST(quiet, the_default_pool_names_each_wrong_setting_once_and_works)
{
    FILE *output = tmpfile();
    CHECK(output != NULL);
    CHECK_EQ(run_in_child(work_under_wrong_settings, output), 0);
    char text[400] = "";
    CHECK_LE(1, pread(fileno(output), text, sizeof text - 1, 0));
    CHECK_STR(
        text,
        "weir: ignoring WEIR_WORKERS='many': it must be auto, or a whole number from 0 to 4096\n"
        "weir: ignoring WEIR_PIN='maybe': it must be auto, cores, on or off\n");
    CHECK_EQ(fclose(output), 0);
}

TEST(quiet, neither_work_nor_errors_print_anything)
{
    FILE *output = tmpfile();
    CHECK(output != NULL);
    CHECK_EQ(run_in_child(work_and_fail_into, output), 0);
    struct stat written;
    CHECK_EQ(fstat(fileno(output), &written), 0);
    CHECK_EQ(written.st_size, 0);
    CHECK_EQ(fclose(output), 0);
}

TEST(quiet, no_thread_starts_until_one_is_needed)
{
    int threads = count_threads();
    weir_semaphore *semaphore = make_semaphore(0);
    CHECK_EQ(weir_semaphore_acquire(semaphore, WEIR_US(100)), -ETIMEDOUT);
    CHECK_EQ(weir_shield(sleep_briefly, NULL), 0);
    CHECK(!weir_cancelled());
    weir_semaphore_destroy(semaphore);
    CHECK_EQ(count_threads(), threads);
}

enum { IDLERS = 4 };

static void note_thread(int worker, void *threads)
{
    atomic_store(&((counter *)threads)[worker], gettid());
}

static int64_t switches_once_asleep(const counter threads[IDLERS])
{
    int64_t switches = 0;
    for (int i = 0; i < IDLERS; i++) {
        hold_until_open(&threads[i]);
        hold_until_asleep(count_of(&threads[i]));
        switches += thread_figure(count_of(&threads[i]), "voluntary_ctxt_switches:");
    }
    return switches;
}

/* A thread that is asleep, and has not fallen asleep anew, has not run. The last timers of
 * earlier work may still fire, but a pool that wakes periodically never passes. */
static void hold_until_still(const counter threads[IDLERS])
{
    int64_t before = 0;
    do {
        before = switches_once_asleep(threads);
        hold_for(WEIR_MS(250));
    } while (switches_once_asleep(threads) != before);
}

static int wait_to_read(void *fd)
{
    return weir_wait_fd(*(const int *)fd, POLLIN, WEIR_FOREVER);
}

TEST(quiet, workers_never_wake_while_the_pool_is_empty_or_its_tasks_all_wait)
{
    counter threads[IDLERS] = {0};
    weir_pool *pool = make_pool_with(
        (weir_pool_options){.workers = IDLERS, .on_start = note_thread, .arg = threads});
    CHECK_EQ(run_as_task(pool, use_everything, NULL), 0);
    hold_until_still(threads);

    weir_token *token = make_token();
    weir_group *group =
        make_group((weir_group_options){.pool = pool, .token = token, .timeout = AN_HOUR});
    counter started = 0;
    int ends[2];
    CHECK_EQ(pipe(ends), 0);
    spawn_members(group, 8, sleep_until_cancelled, &started);
    spawn_members(group, 8, wait_to_read, &ends[0]);
    hold_until_suspended(pool, 16);
    hold_until_still(threads);

    weir_token_cancel(token);
    CHECK_EQ(weir_group_destroy(group), -ECANCELED);
    weir_token_destroy(token);
    destroy_pool(pool);
}
