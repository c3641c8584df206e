/* load.c: tiny requests at a steady rate, beside clients that ask for one job after another.
 * A tiny request is sent when it is due, even if earlier ones are unanswered, so a server that
 * stalls cannot reduce the load, or the number of late answers. */
#include "clients.h"
#include "measure.h"
#include "server.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/timerfd.h>
#include <unistd.h>

enum {
    SECOND = 1000000000,
    LOAD_NANOSECONDS = SECOND,
    REST_NANOSECONDS = 10000000, /* between a job's answer and the next request */
    LEAST_RATE = 2000,           /* tiny requests a second; each connection gets at least one */
    EVENTS_MAX = 64,
};

void send_word(int connection, uint64_t word)
{
    VERIFY(send(connection, &word, sizeof word, MSG_NOSIGNAL) == sizeof word);
}

uint64_t receive_word(int connection)
{
    uint64_t word;
    VERIFY(recv(connection, &word, sizeof word, MSG_WAITALL) == sizeof word);
    return word;
}

struct job_client {
    pthread_t thread;
    int connection;
    uint64_t answer;
    int64_t done;
    double elapsed;
};

static void *ask_for_jobs(void *arg)
{
    struct job_client *client = arg;
    double start = wall_time();
    do {
        send_word(client->connection, JOB_REQUEST);
        VERIFY(receive_word(client->connection) == client->answer);
        client->done++;
        pause_for(REST_NANOSECONDS);
        client->elapsed = wall_time() - start;
    } while (client->elapsed < (double)scaled(LOAD_NANOSECONDS));
    return NULL;
}

/* Request n is the word n + 1, and goes to the connections in turn. */
struct tiny_requests {
    const int *connections;
    int connection_count;
    int64_t count, sent, answered;
    double *sent_at, *latencies;
};

static void send_due(struct tiny_requests *tiny, int timer)
{
    uint64_t due;
    VERIFY(read(timer, &due, sizeof due) == sizeof due);
    for (; due > 0 && tiny->sent < tiny->count; due--, tiny->sent++) {
        tiny->sent_at[tiny->sent] = wall_time();
        send_word(tiny->connections[tiny->sent % tiny->connection_count], (uint64_t)tiny->sent + 1);
    }
}

static void take_answer(struct tiny_requests *tiny, int connection)
{
    int64_t request = (int64_t)(~receive_word(connection) - 1);
    VERIFY(request >= 0 && request < tiny->sent && tiny->latencies[request] == 0);
    VERIFY(tiny->connections[request % tiny->connection_count] == connection);
    tiny->latencies[request] = wall_time() - tiny->sent_at[request];
    tiny->answered++;
}

static void watch(int poller, int descriptor)
{
    struct epoll_event event = {.events = EPOLLIN, .data.fd = descriptor};
    VERIFY(epoll_ctl(poller, EPOLL_CTL_ADD, descriptor, &event) == 0);
}

static void exchange(struct tiny_requests *tiny, int poller, int rate)
{
    int timer = timerfd_create(CLOCK_MONOTONIC, 0);
    struct timespec period = {0, SECOND / rate};
    VERIFY(timerfd_settime(timer, 0, &(struct itimerspec){period, period}, NULL) == 0);
    watch(poller, timer);
    while (tiny->answered < tiny->count) {
        struct epoll_event events[EVENTS_MAX];
        int ready = epoll_wait(poller, events, EVENTS_MAX, -1);
        for (int i = 0; i < ready; i++) {
            if (events[i].data.fd == timer)
                send_due(tiny, timer);
            else
                take_answer(tiny, events[i].data.fd);
        }
    }
    close(timer);
}

static void report_latencies(const struct tiny_requests *tiny)
{
    report("p50", median(tiny->latencies, (size_t)tiny->count) / 1e6, "ms"); /* sorts them */
    report("p99", tiny->latencies[tiny->count * 99 / 100] / 1e6, "ms");
    report("longest", tiny->latencies[tiny->count - 1] / 1e6, "ms");
}

/* Less is better for every figure, so the jobs done are given as the time between two of them. */
static void finish_jobs(struct job_client *clients)
{
    int64_t done = 0;
    double rate = 0;
    for (int i = 0; i < JOB_CLIENTS; i++) {
        VERIFY(pthread_join(clients[i].thread, NULL) == 0);
        done += clients[i].done;
        rate += (double)clients[i].done / clients[i].elapsed;
    }
    report("jobs", 1 / rate / 1e6, "ms/request");
    report_work(done);
}

void apply_load(const int *connections, int count, uint64_t job_answer)
{
    int rate = count > LEAST_RATE ? count : LEAST_RATE;
    struct tiny_requests tiny = {.connections = connections + JOB_CLIENTS,
                                 .connection_count = count - JOB_CLIENTS,
                                 .count = scaled((int64_t)rate * LOAD_NANOSECONDS / SECOND)};
    tiny.sent_at = allocate((size_t)tiny.count, sizeof(double));
    tiny.latencies = allocate((size_t)tiny.count, sizeof(double));
    int poller = epoll_create1(0);
    for (int i = 0; i < tiny.connection_count; i++)
        watch(poller, tiny.connections[i]);

    struct job_client clients[JOB_CLIENTS];
    for (int i = 0; i < JOB_CLIENTS; i++) {
        clients[i] = (struct job_client){.connection = connections[i], .answer = job_answer};
        VERIFY(pthread_create(&clients[i].thread, NULL, ask_for_jobs, &clients[i]) == 0);
    }
    exchange(&tiny, poller, rate);
    report_latencies(&tiny);
    finish_jobs(clients);

    close(poller);
    free(tiny.latencies);
    free(tiny.sent_at);
}
