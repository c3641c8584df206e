/* children.c: what a thread or a process inherits from the task that starts it. */
#include "child.h"

#include <fcntl.h>
#include <spawn.h>
#include <string.h>

#ifndef TEST_EMULATED /* an emulator has masks of its own */

/* The lines of a status in /proc that give the signal mask and the CPUs. */
typedef struct {
    char signals[100], cpus[4000];
} masks;

static void copy_line(const char *text, const char *key, char *line, size_t size)
{
    const char *start = strstr(text, key);
    CHECK(start != NULL);
    CHECK_LE(snprintf(line, size, "%.*s", (int)strcspn(start, "\n"), start), size - 1);
}

/* Closes the descriptor. */
static int read_masks(int status, masks *seen)
{
    char text[16384] = "";
    CHECK_LE(1, read(status, text, sizeof text - 1));
    copy_line(text, "SigBlk:", seen->signals, sizeof seen->signals);
    copy_line(text, "Cpus_allowed_list:", seen->cpus, sizeof seen->cpus);
    return close(status);
}

static int look_here(void *seen)
{
    return read_masks(open("/proc/thread-self/status", O_RDONLY | O_CLOEXEC), seen);
}

static int look_in_a_thread(void *seen)
{
    outside_thread thread;
    start_thread(&thread, look_here, seen);
    return join_thread(&thread);
}

static int look_in_a_process(masks *seen, bool forks)
{
    int ends[2], status = -1;
    char *const command[] = {(char[]){"cat"}, (char[]){"/proc/self/status"}, NULL};
    posix_spawn_file_actions_t actions;
    CHECK_EQ(pipe(ends) | posix_spawn_file_actions_init(&actions), 0);
    CHECK_EQ(posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO), 0);
    pid_t child = forks ? fork() : -1;
    if (child == 0)
        _exit(dup2(ends[1], STDOUT_FILENO) < 0 || execvp(command[0], command));
    if (!forks)
        CHECK_EQ(posix_spawnp(&child, command[0], &actions, NULL, command, environ), 0);
    CHECK_EQ(waitpid(child, &status, 0), child);
    return status | close(ends[1]) | read_masks(ends[0], seen) |
           posix_spawn_file_actions_destroy(&actions);
}

static int look_in_a_spawned_process(void *seen)
{
    return look_in_a_process(seen, false);
}

static void check_same(const masks *one, const masks *other)
{
    CHECK_STR(one->signals, other->signals);
    CHECK_STR(one->cpus, other->cpus);
}

static int start_children(void *creators)
{
    masks own, seen;
    CHECK_EQ(look_here(&own) | look_in_a_thread(&seen), 0);
    check_same(&seen, &own);
    CHECK_EQ(look_in_a_spawned_process(&seen), 0);
    check_same(&seen, &own);

    CHECK_EQ(look_in_a_process(&seen, true), 0);
    check_same(&seen, creators);
    CHECK_EQ(weir_blocking(look_in_a_thread, &seen), 0);
    check_same(&seen, creators);
    CHECK_EQ(weir_blocking(look_in_a_spawned_process, &seen), 0);
    check_same(&seen, creators);
    return 0;
}

/* With no spare threads, the task keeps its worker, and so its CPUs, while it blocks. */
POOL_TEST(children, have_the_tasks_masks_unless_forked_or_started_from_a_blocking_call)
{
    masks creators;
    CHECK_EQ(look_here(&creators), 0);
    for (int blocks = 0; blocks < 2; blocks++) {
        weir_pool *pool = make_pool_with((weir_pool_options){
            .workers = workers, .block_signals = blocks, .spare_threads = WEIR_NONE});
        CHECK_EQ(run_as_task(pool, start_children, &creators), 0);
        destroy_pool(pool);
    }
}

#endif
