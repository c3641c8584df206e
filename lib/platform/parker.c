/* parker.c: one thread's sleep, on a futex or in poll. */
#include "platform/parker.h"

#include "platform/clock.h"
#include "platform/os_thread.h"
#include "platform/thread_cancel.h"

#include <fcntl.h>
#include <unistd.h>

enum { PARKER_AWAKE, PARKER_WOKEN, PARKER_ASLEEP, PARKER_POLLING };

#ifdef WEIR_PLATFORM_POSIX
static int open_wake_ends(int ends[2])
{
    return pipe2(ends, O_CLOEXEC | O_NONBLOCK);
}
#else
#include <sys/eventfd.h>

static int open_wake_ends(int ends[2])
{
    ends[0] = ends[1] = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    return ends[0];
}
#endif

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
    unsigned posture = atomic_swap(&parker->state, PARKER_WOKEN, SEQ_CST);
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
    while (atomic_get(&parker->writers, SEQ_CST) != 0)
        os_thread_yield();
    if (write_end != parker->read_end)
        close(write_end);
    close(parker->read_end);
    parker->read_end = -1;
}

int poll_until(struct pollfd *fds, size_t count, weir_time deadline)
{
    DEFER_THREAD_CANCEL();
    int saved_errno = errno;
    weir_time left = deadline > 0 ? deadline - clock_now() : 0;
    struct timespec timeout = time_to_timespec(MAXIMUM(left, 0));
    int ready = ppoll(fds, count, deadline == WEIR_FOREVER ? NULL : &timeout, NULL);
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
