/* descriptors.c: the program's descriptors are its own, and its waits for them end on time. */
#include "child.h"
#include "contexts.h"
#include "process.h"

#include <fcntl.h>
#include <sys/syscall.h>

#ifdef SYS_poll
#define HAS_POLL_CALL true
#else
#define HAS_POLL_CALL false
#endif

enum { STANDARD_STREAMS = 3, WAITERS = 40 };

static int ends[2];

static int wait_until_cancelled(void *started)
{
    /* Waits that come and go make a thread register those that stay. */
    for (int round = 0; round < 20; round++)
        CHECK_EQ(weir_wait_fd(ends[0], POLLIN, WEIR_US(100)), -ETIMEDOUT);
    count_up(started);
    return weir_wait_fd(ends[0], POLLIN, WEIR_FOREVER);
}

static int count_open_streams(void)
{
    int count = 0;
    for (int stream = 0; stream < STANDARD_STREAMS; stream++)
        count += fcntl(stream, F_GETFD) >= 0;
    return count;
}

static int wait_without_standard_streams(void *workers)
{
    counter started = 0;
    CHECK_EQ(pipe(ends), 0);
    for (int stream = 0; stream < STANDARD_STREAMS; stream++)
        close(stream);
    weir_group *group =
        make_group((weir_group_options){.pool = make_pool_without_spares(*(int *)workers)});
    spawn_members(group, WAITERS, wait_until_cancelled, &started);
    hold_until_count(&started, WAITERS);
    hold_until_others_sleep();
    /* A file that the monitor opens has a low number for a moment, before it is moved. */
    while (count_open_streams() > 0)
        hold_briefly();
    weir_group_cancel(group);
    return weir_group_destroy(group) == -ECANCELED ? 0 : FAILURE;
}

POOL_TEST(descriptors, closed_standard_streams_stay_closed)
{
    CHECK_EQ(run_in_child(wait_without_standard_streams, &workers), 0);
}

static char state_of(pid_t process)
{
    char path[32], state = 0;
    snprintf(path, sizeof path, "/proc/%d/stat", process);
    FILE *file = fopen(path, "r");
    CHECK(file && fscanf(file, "%*d (%*[^)]) %c", &state) == 1);
    fclose(file);
    return state;
}

/* Returns which of the two it reaches first. */
static char hold_until_asleep_or_ended(pid_t process)
{
    char state;
    while ((state = state_of(process)) != 'S' && state != 'Z')
        hold_briefly();
    return state;
}

TEST(descriptors, a_timeout_that_passes_while_the_process_is_stopped_is_over)
{
    const weir_time timeout = WEIR_MS(400);
    int status;
    CHECK_EQ(pipe(ends), 0);
    pid_t child = fork();
    if (child == 0) {
        CHECK_EQ(weir_wait_fd(ends[0], POLLIN, timeout), -ETIMEDOUT);
        CHECK_EQ(write(ends[1], "", 1), 1);
        _exit(0);
    }
    hold_until_asleep_or_ended(child);
    CHECK_EQ(kill(child, SIGSTOP), 0);
    hold_for(timeout);
    CHECK_EQ(kill(child, SIGCONT), 0);
    /* Where there is only ppoll, the child sleeps out the step that it was in. */
    bool sleeps_again = hold_until_asleep_or_ended(child) == 'S' && HAS_POLL_CALL;
    CHECK(!sleeps_again || weir_wait_fd(ends[0], POLLIN, 0) == 0);
    CHECK_EQ(waitpid(child, &status, 0), child);
    CHECK_EQ(status, 0);
}

int __real_poll(struct pollfd *fds, nfds_t count, int milliseconds);
int __wrap_poll(struct pollfd *fds, nfds_t count, int milliseconds);

static _Thread_local int *first_poll;

int __wrap_poll(struct pollfd *fds, nfds_t count, int milliseconds)
{
    if (first_poll && milliseconds > 0) {
        *first_poll = milliseconds;
        first_poll = NULL;
        CHECK_EQ(write(ends[1], "", 1), 1);
    }
    return __real_poll(fds, count, milliseconds);
}

TEST(descriptors, a_long_wait_leaves_room_for_the_slack_of_a_niced_thread)
{
    int milliseconds = 0;
    CHECK_EQ(pipe(ends), 0);
    first_poll = &milliseconds;
    CHECK_EQ(weir_wait_fd(ends[0], POLLIN, WEIR_SECONDS(20)), 0);
    CHECK_LE(milliseconds + milliseconds / 200, 20000);
}
