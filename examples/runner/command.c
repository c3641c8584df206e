/* command.c: a child process has a descriptor that is readable once it has ended. */
#include "command.h"

#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>
#include <weir.h>

#define TIME_TO_CLEAN_UP WEIR_SECONDS(2)

struct child {
    char *text;
    pid_t id;
    int descriptor;
};

/* Runs on a blocking thread, so that the child gets all the program's CPUs, not one worker's. */
static int child_start(void *arg)
{
    struct child *child = arg;
    char *arguments[] = {(char[]){"sh"}, (char[]){"-c"}, child->text, NULL};
    posix_spawnattr_t attributes;
    posix_spawn_file_actions_t actions;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
    posix_spawn_file_actions_init(&actions);
    /* Outside the terminal's process group, reading from it would stop the child. */
    int error = posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    if (error == 0)
        error = posix_spawn(&child->id, "/bin/sh", &actions, &attributes, arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    return -error;
}

static int child_stop(void *arg)
{
    const struct child *child = arg;
    kill(-child->id, SIGTERM);
    (void)weir_wait_fd(child->descriptor, POLLIN, TIME_TO_CLEAN_UP);
    /* The child has not been reaped, so its number is still its own. */
    kill(-child->id, SIGKILL);
    return 0;
}

int command_run(char *text)
{
    struct child child = {.text = text};
    int status = weir_blocking(child_start, &child);
    if (status != 0)
        return status;
    child.descriptor = (int)syscall(SYS_pidfd_open, child.id, 0);
    status = child.descriptor < 0 ? -errno : weir_wait_fd(child.descriptor, POLLIN, WEIR_FOREVER);
    if (status != 0)
        (void)weir_shield(child_stop, &child);
    if (child.descriptor >= 0)
        close(child.descriptor);
    int ending = 0;
    if (waitpid(child.id, &ending, 0) < 0 && status == 0)
        status = -errno;
    return status ? status : WIFEXITED(ending) ? WEXITSTATUS(ending) : 128 + WTERMSIG(ending);
}
