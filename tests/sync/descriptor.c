/* descriptor.c: weir_wait_fd and weir_poll, on pipes, socket pairs and files. */
#include "contexts.h"
#include "process.h"

#include <fcntl.h>
#include <sys/socket.h>

typedef struct {
    int near, far;
} connection;

static connection connect_pair(void)
{
    int ends[2];
    CHECK_EQ(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends), 0);
    return (connection){ends[0], ends[1]};
}

static void disconnect(connection pair)
{
    CHECK_EQ(close(pair.near) | close(pair.far), 0);
}

static void fill(int fd)
{
    static const char block[4096];
    while (write(fd, block, sizeof block) > 0) {
    }
}

static void drain(int fd)
{
    char block[4096];
    while (read(fd, block, sizeof block) > 0) {
    }
}

static int wait_to_read(void *fd)
{
    return weir_wait_fd(*(const int *)fd, POLLIN, WEIR_FOREVER);
}

static int wait_to_write(void *fd)
{
    return weir_wait_fd(*(const int *)fd, POLLOUT, WEIR_FOREVER);
}

static int write_soon(void *fd)
{
    CHECK_EQ(sleep_briefly(NULL), 0);
    CHECK_EQ(write(*(const int *)fd, "x", 1), 1);
    return 0;
}

static int close_soon(void *fd)
{
    return sleep_briefly(NULL) | close(*(const int *)fd);
}

static int see_each_kind_of_readiness(void *unused)
{
    connection pair = connect_pair();
    CHECK_EQ(weir_wait_fd(pair.near, POLLOUT, 0), 0);
    CHECK_EQ(weir_wait_fd(pair.near, POLLIN | POLLOUT, WEIR_FOREVER), 0);
    CHECK_EQ(write_soon(&pair.far), 0);
    /* It stays ready until it is read. */
    CHECK_EQ(wait_to_read(&pair.near) | wait_to_read(&pair.near), 0);
    drain(pair.near);
    CHECK_EQ(weir_wait_fd(pair.near, POLLIN, WEIR_US(100)), -ETIMEDOUT);
    disconnect(pair);

    FILE *file = tmpfile();
    CHECK(file != NULL);
    int fd = fileno(file);
    CHECK_EQ(wait_to_read(&fd) | wait_to_write(&fd), 0);
    return fclose(file) | succeed(unused);
}

POOL_TEST(descriptor, readiness_is_a_level_and_a_regular_file_always_has_it)
{
    run_everywhere(workers, see_each_kind_of_readiness, NULL);
}

static int see_a_hang_up_and_an_error(void *unused)
{
    for (int end = 0; end < 2; end++) {
        int ends[2];
        CHECK_EQ(pipe2(ends, O_NONBLOCK), 0);
        if (end == 1)
            fill(ends[1]);
        weir_task *closer = spawn(NULL, close_soon, &ends[1 - end]);
        CHECK_EQ(weir_wait_fd(ends[end], end == 0 ? POLLIN : POLLOUT, WEIR_FOREVER), 0);
        CHECK_EQ(weir_join(closer) | close(ends[end]), 0);
    }
    return succeed(unused);
}

POOL_TEST(descriptor, a_hang_up_or_an_error_ends_the_wait)
{
    run_everywhere(workers, see_a_hang_up_and_an_error, NULL);
}

POOL_TEST(descriptor, readers_and_writers_of_one_socket_each_wake_for_their_own_event)
{
    weir_pool *pool = make_pool(workers);
    connection pair = connect_pair();
    fill(pair.near);
    weir_group *readers = make_group((weir_group_options){.pool = pool});
    spawn_members(readers, 10, wait_to_read, &pair.near);
    weir_task *writer = spawn(pool, wait_to_write, &pair.near);
    weir_task *quitter = spawn(pool, wait_to_read, &pair.near);
    hold_until_suspended(pool, 12);
    weir_task_cancel(quitter);
    CHECK_EQ(weir_join(quitter), -ECANCELED);

    CHECK_EQ(write_soon(&pair.far), 0);
    CHECK_EQ(weir_group_destroy(readers), 0);
    CHECK_EQ(weir_task_wait(writer, WEIR_MS(2)), -ETIMEDOUT);
    drain(pair.far);
    CHECK_EQ(weir_join(writer), 0);
    disconnect(pair);
    destroy_pool(pool);
}

/* A copy keeps the old socket open and ready, so that a forgotten registration would fire. */
static int reuse_a_number(void *rounds)
{
    connection old = connect_pair();
    for (int round = 0; round < *(const int *)rounds; round++) {
        connection new = connect_pair();
        int copy = dup(old.near);
        CHECK_EQ(dup2(new.near, old.near), old.near);
        CHECK_EQ(write(old.far, "x", 1), 1);
        CHECK_EQ(weir_wait_fd(old.near, POLLIN, WEIR_US(20)), -ETIMEDOUT);
        if (round % 2 == 0) {
            weir_task *writer = spawn(NULL, write_soon, &new.far);
            CHECK_EQ(wait_to_read(&old.near) | weir_join(writer), 0);
            drain(old.near);
        }
        CHECK_EQ(close(copy) | close(new.near) | close(old.far), 0);
        old.far = new.far;
    }
    disconnect(old);
    return 0;
}

POOL_TEST(descriptor, a_reused_number_gets_no_stale_wake_up_and_misses_none)
{
    run_everywhere(workers, reuse_a_number, &(int){4});
    weir_pool *pool = make_pool(workers);
    run_members(pool, 20, reuse_a_number, &(int){RACE_ROUNDS / 20});
    destroy_pool(pool);
}

static int poll_many(void *unused)
{
    enum { PAIRS = 40 };
    connection pairs[PAIRS];
    struct pollfd fds[PAIRS + 2];
    for (int i = 0; i < PAIRS; i++) {
        pairs[i] = connect_pair();
        fds[i] = (struct pollfd){.fd = pairs[i].near, .events = POLLIN, .revents = POLLERR};
    }
    fds[PAIRS] = fds[7];
    fds[PAIRS + 1] = (struct pollfd){.fd = -1, .events = POLLIN, .revents = POLLERR};

    weir_task *writer = spawn(NULL, write_soon, &pairs[7].far);
    CHECK_EQ(weir_poll(fds, LENGTH_OF(fds), WEIR_FOREVER) | weir_join(writer), 0);
    /* The byte may have come between the looks at the two entries for its socket. */
    CHECK(fds[7].revents == POLLIN || fds[PAIRS].revents == POLLIN);
    CHECK_EQ(weir_poll(fds, LENGTH_OF(fds), 0), 0);
    for (int i = 0; i < LENGTH_OF(fds); i++)
        CHECK_EQ(fds[i].revents, i == 7 || i == PAIRS ? POLLIN : 0);
    for (int i = 0; i < PAIRS; i++)
        disconnect(pairs[i]);
    CHECK_EQ(weir_poll(NULL, 0, WEIR_US(100)), -ETIMEDOUT);
    return succeed(unused);
}

POOL_TEST(descriptor, poll_marks_what_is_ready_and_allows_repeats_and_blanks)
{
    run_everywhere(workers, poll_many, NULL);
}

enum { VOLLEYS = 50 };

static int return_each_byte(void *fd)
{
    for (int expected = 0; expected < VOLLEYS; expected++) {
        char byte = (char)expected;
        CHECK_EQ(write(*(const int *)fd, &byte, 1), 1);
        byte = 'x';
        CHECK_EQ(wait_to_read(fd), 0);
        CHECK_EQ(read(*(const int *)fd, &byte, 1), 1);
        CHECK_EQ(byte, expected);
    }
    return 0;
}

static int play_a_rally(void *unused)
{
    connection pair = connect_pair();
    weir_task *partner = spawn(NULL, return_each_byte, &pair.far);
    CHECK_EQ(return_each_byte(&pair.near) | weir_join(partner), 0);
    disconnect(pair);
    return succeed(unused);
}

POOL_TEST(descriptor, many_conversations_go_on_at_once)
{
    weir_pool *pool = make_pool(workers);
    run_members(pool, 50, play_a_rally, NULL);
    destroy_pool(pool);
}

enum { WIDE = 30, WIDE_WAITS = 10 };

static int poll_one_socket_widely(void *fd)
{
    struct pollfd fds[WIDE];
    for (int i = 0; i < WIDE; i++)
        fds[i] = (struct pollfd){.fd = *(const int *)fd, .events = POLLIN};
    CHECK_EQ(weir_poll(fds, WIDE, WEIR_FOREVER), 0);
    CHECK_EQ(fds[WIDE - 1].revents, POLLIN);
    return 0;
}

/* Each sleep ends in another scan, so the waits beside it grow old enough to be registered. */
static int sleep_often(void *unused)
{
    for (int i = 0; i < 40; i++)
        CHECK_EQ(sleep_briefly(unused), 0);
    return 0;
}

static void wake_wide_waits(weir_pool *pool, connection pair)
{
    weir_group *waits = make_group((weir_group_options){.pool = pool});
    spawn_members(waits, WIDE_WAITS, poll_one_socket_widely, &pair.near);
    hold_until_suspended(pool, WIDE_WAITS);
    run_members(pool, 8, sleep_often, NULL);
    CHECK_EQ(write(pair.far, "x", 1), 1);
    CHECK_EQ(weir_group_destroy(waits), 0);
    drain(pair.near);
}

POOL_TEST(descriptor, a_wait_that_has_outlasted_many_others_still_wakes)
{
    weir_pool *pool = make_pool(workers);
    connection pair = connect_pair();
    wake_wide_waits(pool, pair);
    wake_wide_waits(pool, pair);
    disconnect(pair);
    destroy_pool(pool);
}

/* Sanitizers and emulators need descriptors of their own. */
#if !TEST_IS_INSTRUMENTED

POOL_TEST(descriptor, the_waits_together_may_be_longer_than_poll_allows)
{
    weir_pool *pool = make_pool(workers);
    connection pair = connect_pair();
    limit_descriptors(WIDE * WIDE_WAITS / 3);
    wake_wide_waits(pool, pair);
    disconnect(pair);
    destroy_pool(pool);
}

POOL_TEST(descriptor, waits_work_and_can_be_cancelled_when_no_descriptor_is_left)
{
    weir_pool *pool = make_pool(workers);
    connection pair = connect_pair();
    limit_descriptors((rlim_t)2 * WIDE * WIDE_WAITS);
    while (dup(pair.far) >= 0) {
    }
    wake_wide_waits(pool, pair);
    weir_task *quitter = spawn(pool, wait_to_read, &pair.near);
    hold_until_suspended(pool, 1);
    weir_task_cancel(quitter);
    CHECK_EQ(weir_join(quitter), -ECANCELED);
    destroy_pool(pool);
}

POOL_TEST(descriptor, a_thread_for_each_wait_leaves_the_program_most_of_its_descriptors)
{
    enum { LIMIT = 256, WAITS = 200, MONITORS_FILES = 1 };
    weir_pool *pool =
        make_pool_with((weir_pool_options){.workers = workers, .spare_threads = WEIR_UNBOUNDED});
    connection ready = connect_pair(), quiet = connect_pair();
    limit_descriptors(LIMIT);
    int before = count_descriptors();
    weir_group *readers = make_group((weir_group_options){.pool = pool});
    weir_group *quitters = make_group((weir_group_options){.pool = pool});
    spawn_members(readers, WAITS / 2, wait_to_read, &ready.near);
    spawn_members(quitters, WAITS / 2, wait_to_read, &quiet.near);
    hold_until_suspended(pool, WAITS);
    hold_for(WEIR_MS(30));
    CHECK_LE(count_descriptors() - before, LIMIT / 8 + MONITORS_FILES);
    CHECK_EQ(write(ready.far, "x", 1), 1);
    CHECK_EQ(weir_group_destroy(readers), 0);
    weir_group_cancel(quitters);
    CHECK_EQ(weir_group_destroy(quitters), -ECANCELED);
    destroy_pool(pool);
}

#endif
