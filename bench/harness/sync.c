/* sync.c: sizes, times and verifies the workloads on select, locks and descriptors. */
#include "sync.h"

#include "measure.h"

#include <pthread.h>
#include <sys/eventfd.h>
#include <unistd.h>

static void time_sum(int64_t (*run)(int64_t count), int64_t count, int64_t senders)
{
    double start = wall_time();
    int64_t sum = run(count);
    double elapsed = wall_time() - start;
    VERIFY(sum == senders * count * (count - 1) / 2);
    report("time", elapsed / (double)(senders * count), "ns/item");
    report_work(senders * count);
}

void offer_select(int64_t (*fan_in)(int64_t each))
{
    if (chosen("select"))
        time_sum(fan_in, scaled(200000), SELECT_CHANNELS);
}

void offer_select_ready(int64_t (*send_and_select)(int64_t count))
{
    if (chosen("select_ready"))
        time_sum(send_and_select, scaled(1000000), 1);
}

static struct {
    __attribute__((aligned(128))) int64_t count;
    uint64_t state;
} guarded;

void work_locked(void)
{
    guarded.count++;
    guarded.state = next_random(guarded.state);
}

static void time_contention(contend_fn *contend, int contenders, int64_t total, int steps_unlocked)
{
    int64_t rounds = scaled(total / contenders);
    double start = wall_time();
    contend(contenders, rounds, steps_unlocked);
    double elapsed = wall_time() - start;
    VERIFY(guarded.count == contenders * rounds);
    report("time", elapsed / (double)guarded.count, "ns/lock");
    report_work(guarded.count);
}

void offer_mutex(contend_fn *contend)
{
    if (chosen("mutex_alone"))
        time_contention(contend, 1, 10000000, 0);
    if (chosen("mutex_pair"))
        time_contention(contend, 2, 3000000, 0);
    if (chosen("mutex_crowd"))
        time_contention(contend, 16, 1500000, 50);
}

void offer_semaphore(contend_fn *contend)
{
    if (chosen("semaphore_pair"))
        time_contention(contend, 2, 1000000, 0);
    if (chosen("semaphore_crowd"))
        time_contention(contend, 16, 500000, 50);
}

enum { ANOTHER_FOLLOWS = 1, LAST_REQUEST = 2 };

static struct pollfd descriptors[POLL_DESCRIPTORS];
static int answers;

bool answer_descriptors(const struct pollfd *fds, size_t count)
{
    eventfd_t request = 0;
    for (size_t i = 0; i < count; i++) {
        if (fds[i].revents) {
            VERIFY(request == 0 && eventfd_read(fds[i].fd, &request) == 0);
            VERIFY(eventfd_write(answers, i + 1) == 0);
        }
    }
    VERIFY(request != 0);
    return request != LAST_REQUEST;
}

/* Pauses before each request, so that the server has begun to wait by then. */
static void *make_requests(void *count)
{
    for (int64_t left = *(const int64_t *)count; left > 0; left--) {
        size_t index = (size_t)left * 7 % POLL_DESCRIPTORS;
        eventfd_t answer;
        pause_for(300000);
        VERIFY(eventfd_write(descriptors[index].fd, left > 1 ? ANOTHER_FOLLOWS : LAST_REQUEST) ==
               0);
        VERIFY(eventfd_read(answers, &answer) == 0 && answer == index + 1);
    }
    return NULL;
}

void offer_poll(void (*serve)(struct pollfd *fds, size_t count))
{
    if (!chosen("poll"))
        return;
    for (size_t i = 0; i < POLL_DESCRIPTORS; i++) {
        descriptors[i] = (struct pollfd){.fd = eventfd(0, 0), .events = POLLIN};
        VERIFY(descriptors[i].fd >= 0);
    }
    VERIFY((answers = eventfd(0, 0)) >= 0);
    int64_t count = scaled(400);
    pthread_t client;
    double start = cpu_time();
    VERIFY(pthread_create(&client, NULL, make_requests, &count) == 0);
    serve(descriptors, POLL_DESCRIPTORS);
    VERIFY(pthread_join(client, NULL) == 0);
    report("cpu", (cpu_time() - start) / 1e3 / (double)count, "us/wait");
    report_work(count);
}
