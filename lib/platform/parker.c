/* parker.c: one thread's sleep, on a futex or in poll. */
#include "platform/parker.h"

#include "platform/clock.h"
#include "platform/os_thread.h"
#include "platform/standard_streams.h"
#include "platform/thread_cancel.h"

#include <fcntl.h>
#include <unistd.h>

#ifdef __linux__
#include <sys/syscall.h>
#endif

enum { PARKER_AWAKE, PARKER_WOKEN, PARKER_ASLEEP, PARKER_POLLING };

#ifdef __APPLE__
/* macOS lacks these two calls. */
static int pipe_then_set_flags(int ends[2])
{
    int result = pipe(ends);
    for (int end = 0; result == 0 && end < 2; end++) {
        fcntl(ends[end], F_SETFD, FD_CLOEXEC);
        fcntl(ends[end], F_SETFL, O_NONBLOCK);
    }
    return result;
}

/* Every timeout here is under a millisecond, and is rounded up. */
static int poll_roughly(struct pollfd *fds, size_t count, const struct timespec *timeout)
{
    return poll(fds, (nfds_t)count, timeout ? timeout->tv_nsec > 0 : -1);
}

#define pipe2(ends, flags) pipe_then_set_flags(ends)
#define ppoll(fds, count, timeout, mask) poll_roughly(fds, count, timeout)
#endif

#ifdef WEIR_PLATFORM_POSIX
static int open_wake_ends(int ends[2])
{
    if (pipe2(ends, O_CLOEXEC | O_NONBLOCK) < 0)
        return -1;
    ends[0] = above_standard_streams(ends[0]);
    ends[1] = above_standard_streams(ends[1]);
    if (ends[0] >= 0 && ends[1] >= 0)
        return 0;
    if (ends[0] >= 0 || ends[1] >= 0)
        close(MAXIMUM(ends[0], ends[1]));
    return -1;
}
#else
#include <sys/eventfd.h>

static int open_wake_ends(int ends[2])
{
    ends[0] = ends[1] = above_standard_streams(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK));
    return ends[0];
}
#endif

/* Linux restarts a stopped process's poll with its deadline, but a ppoll with the time that was
 * left. Newer architectures have only ppoll, so there a stop costs up to one sleep. Sleeps that
 * halve bound that cost, and still leave thousands of idle connections asleep. */
#ifdef SYS_poll
#define LONGEST_POLL(left) WEIR_MS(INT_MAX)
#else
#define LONGEST_POLL(left) MINIMUM(MAXIMUM((left) / 2, SETTLING_TIME), WEIR_MS(INT_MAX))
#endif
/* Linux lets either run over by a 1,000th of its timeout, or a 200th if the thread is niced. */
enum { POLL_MARGIN_PARTS = 128 };

void parker_init(struct parker *parker)
{
    atomic_set(&parker->state, PARKER_AWAKE, RELAXED);
    bell_init(&parker->bell);
    parker->read_end = -1;
    atomic_set(&parker->write_end, -1, RELAXED);
    atomic_set(&parker->writers, 0, RELAXED);
}

/* False if a wake is waiting. */
static bool parker_begin(struct parker *parker, unsigned posture)
{
    unsigned expected = PARKER_AWAKE;
    return atomic_cas(&parker->state, &expected, posture, SEQ_CST);
}

static void parker_end(struct parker *parker)
{
    /* Acquire: pairs with the swap in parker_unpark(), so the sleeper sees why it was woken. */
    (void)atomic_swap(&parker->state, PARKER_AWAKE, SEQ_CST);
}

void parker_park(struct parker *parker, weir_time deadline)
{
    if (parker_begin(parker, PARKER_ASLEEP))
        bell_wait(&parker->bell, &parker->state, PARKER_ASLEEP, deadline);
    parker_end(parker);
}

static void parker_interrupt_poll(struct parker *parker)
{
    DEFER_THREAD_CANCEL();
    int saved_errno = errno;
    const uint64_t one = 1;
    /* Counted before the descriptor is read: pairs with parker_close(), which does the reverse. */
    (void)atomic_add(&parker->writers, 1, SEQ_CST);
    int write_end = atomic_get(&parker->write_end, SEQ_CST);
    /* It can fail only by being full, and so already readable. */
    (void)(write_end >= 0 && write(write_end, &one, sizeof one) > 0);
    (void)atomic_sub(&parker->writers, 1, SEQ_CST);
    errno = saved_errno;
}

void parker_unpark(struct parker *parker)
{
    /* Release: pairs with parker_end(). */
    unsigned posture = atomic_swap(&parker->state, PARKER_WOKEN, FAULT_POINT(parker_wake, SEQ_CST));
    if (posture == PARKER_ASLEEP)
        bell_ring(&parker->bell, &parker->state);
    else if (posture == PARKER_POLLING)
        parker_interrupt_poll(parker);
}

int parker_open(struct parker *parker)
{
    int ends[2];
    if (open_wake_ends(ends) < 0)
        return -errno;
    parker->read_end = ends[0];
    atomic_set(&parker->write_end, ends[1], SEQ_CST);
    return 0;
}

void parker_close(struct parker *parker)
{
    DEFER_THREAD_CANCEL();
    int write_end = atomic_swap(&parker->write_end, -1, SEQ_CST);
    if (write_end < 0)
        return;
    /* A late waker must not write to whatever gets this number next. */
    while (atomic_get(&parker->writers, FAULT_POINT(parker_close, SEQ_CST)) != 0)
        os_thread_yield();
    if (write_end != parker->read_end)
        close(write_end);
    close(parker->read_end);
    parker->read_end = -1;
}

/* Sleeps in whole milliseconds until just short of the deadline, and then for the rest. */
static int poll_in_steps(struct pollfd *fds, size_t count, weir_time deadline)
{
    for (;;) {
        weir_time left = deadline > 0 ? deadline - clock_now() : 0;
        weir_time step = MINIMUM(left - left / POLL_MARGIN_PARTS, LONGEST_POLL(left));
        if (step < WEIR_MS(1)) {
            struct timespec rest = time_to_timespec(MAXIMUM(left, 0));
            return ppoll(fds, count, &rest, NULL);
        }
        int ready = poll(fds, count, (int)(step / WEIR_MS(1)));
        if (ready != 0)
            return ready;
    }
}

int poll_until(struct pollfd *fds, size_t count, weir_time deadline)
{
    DEFER_THREAD_CANCEL();
    int saved_errno = errno;
    int ready = deadline == WEIR_FOREVER ? ppoll(fds, count, NULL, NULL)
                                         : poll_in_steps(fds, count, deadline);
    if (ready < 0)
        ready = errno == EINTR ? 0 : -errno;
    errno = saved_errno;
    return ready;
}

int parker_poll(struct parker *parker, struct pollfd *fds, size_t count, weir_time deadline)
{
    fds[0] = (struct pollfd){.fd = parker->read_end, .events = POLLIN};
    int ready = poll_until(fds, count, parker_begin(parker, PARKER_POLLING) ? deadline : 0);
    parker_end(parker);
    if (ready > 0 && fds[0].revents) {
        DEFER_THREAD_CANCEL();
        int saved_errno = errno;
        uint64_t drained[8];
        (void)(read(parker->read_end, drained, sizeof drained) > 0);
        errno = saved_errno;
        ready--;
    }
    return ready;
}
