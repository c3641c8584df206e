/* threads_waits.c: plain threads that sleep, and that pass items through queues under a mutex. */
#include "measure.h"
#include "sync.h"
#include "traffic.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

/* glibc's initialisers for these are all zeros. */
typedef pthread_mutex_t queue_mutex;
typedef pthread_cond_t queue_condition;
#define QUEUE_LOCK pthread_mutex_lock
#define QUEUE_UNLOCK pthread_mutex_unlock
#define QUEUE_WAIT pthread_cond_wait
#define QUEUE_SIGNAL pthread_cond_signal
#define QUEUE_BROADCAST pthread_cond_broadcast
#include "condition_queue.h"

static pthread_barrier_t round_edge;
static _Atomic int64_t waits_left;

static void sleep_briefly(void)
{
    pause_for(1000000);
}

static void *take_waits(void *unused)
{
    for (;;) {
        pthread_barrier_wait(&round_edge);
        while (waits_left-- > 0)
            time_wait(sleep_briefly);
        pthread_barrier_wait(&round_edge);
    }
    return unused;
}

/* The first call starts `limit` threads, which stay until the process ends. */
static void govern_waits(int64_t count, int limit)
{
    static bool has_threads;
    if (!has_threads) {
        VERIFY(pthread_barrier_init(&round_edge, NULL, (unsigned)limit + 1) == 0);
        pthread_t thread;
        for (int i = 0; i < limit; i++)
            VERIFY(pthread_create(&thread, NULL, take_waits, NULL) == 0);
        has_threads = true;
    }
    waits_left = count;
    pthread_barrier_wait(&round_edge);
    pthread_barrier_wait(&round_edge);
}

/* One mutex guards all the queues, so that the receiver can wait for any of them. */
static pthread_mutex_t queues_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t has_item = PTHREAD_COND_INITIALIZER;
static struct queue {
    pthread_cond_t has_room;
    int64_t count, sent, received, items[SELECT_CAPACITY];
} queues[SELECT_CHANNELS];

static void *send_numbers(void *arg)
{
    struct queue *queue = arg;
    for (int64_t number = 0, count = queue->count; number < count; number++) {
        pthread_mutex_lock(&queues_lock);
        while (queue->sent - queue->received == SELECT_CAPACITY)
            pthread_cond_wait(&queue->has_room, &queues_lock);
        queue->items[queue->sent++ % SELECT_CAPACITY] = number;
        pthread_mutex_unlock(&queues_lock);
        pthread_cond_signal(&has_item);
    }
    return NULL;
}

/* The queues take turns to be looked at first, so that none starves. */
static struct queue *ready_queue(int64_t turn)
{
    for (int i = 0; i < SELECT_CHANNELS; i++) {
        struct queue *queue = &queues[(turn + i) % SELECT_CHANNELS];
        if (queue->sent > queue->received)
            return queue;
    }
    return NULL;
}

static int64_t receive_any(int64_t turn)
{
    struct queue *queue;
    pthread_mutex_lock(&queues_lock);
    while (!(queue = ready_queue(turn)))
        pthread_cond_wait(&has_item, &queues_lock);
    int64_t item = queue->items[queue->received++ % SELECT_CAPACITY];
    pthread_mutex_unlock(&queues_lock);
    pthread_cond_signal(&queue->has_room);
    return item;
}

static int64_t fan_in(int64_t each)
{
    pthread_t senders[SELECT_CHANNELS];
    for (int i = 0; i < SELECT_CHANNELS; i++) {
        queues[i].count = each;
        VERIFY(pthread_cond_init(&queues[i].has_room, NULL) == 0);
        VERIFY(pthread_create(&senders[i], NULL, send_numbers, &queues[i]) == 0);
    }
    int64_t sum = 0;
    for (int64_t turn = 0; turn < SELECT_CHANNELS * each; turn++)
        sum += receive_any(turn);
    for (int i = 0; i < SELECT_CHANNELS; i++)
        VERIFY(pthread_join(senders[i], NULL) == 0);
    return sum;
}

static void tick(int64_t count, int64_t period)
{
    while (count-- > 0)
        pause_for(period);
}

int main(int argc, char **argv)
{
    harness_begin(argc, argv, "");
    offer_warm_governor(govern_waits);
    offer_tick(tick);
    offer_select(fan_in);
    offer_traffic(&(struct queue_runtime){condition_queue_create, free, condition_queue_send,
                                          condition_queue_receive, run_on_threads});
    return harness_end();
}
