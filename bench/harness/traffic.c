/* traffic.c: sizes, times and verifies the workloads of traffic.h. */
#include "traffic.h"

#include "measure.h"

#include <stdlib.h>

enum { TRANSFERS = 400000, WORK_TRANSFERS = 40000 };

static struct queue_runtime runtime;
static void **queues; /* one for each task */
static int tasks, steps;
static int64_t rounds;

static int pass_round_ring(void *index)
{
    intptr_t self = (intptr_t)index;
    void *own = queues[self], *next = queues[(self + 1) % tasks];
    for (int64_t lap = 0; lap < rounds; lap++) {
        if (self == 0)
            runtime.send(next, lap);
        VERIFY(runtime.receive(own) == lap);
        if (self != 0)
            runtime.send(next, lap);
    }
    return 0;
}

static int fan_in(void *index)
{
    int64_t senders = tasks - 1, sum = 0;
    for (int64_t number = 0; index && number < rounds; number++)
        runtime.send(queues[0], number);
    for (int64_t left = senders * rounds; !index && left > 0; left--)
        sum += runtime.receive(queues[0]);
    VERIFY(index || sum == senders * rounds * (rounds - 1) / 2);
    return 0;
}

static int fan_out(void *index)
{
    for (int64_t number = 0; !index && number < (tasks - 1) * rounds; number++)
        runtime.send(queues[0], number);
    for (int64_t left = rounds, last = -1; index && left > 0; left--) {
        int64_t number = runtime.receive(queues[0]);
        VERIFY(number > last);
        last = number;
    }
    return 0;
}

static int request_or_answer(void *index)
{
    intptr_t self = (intptr_t)index;
    for (int64_t left = rounds; self != 0 && left > 0; left--) {
        runtime.send(queues[0], self);
        VERIFY(runtime.receive(queues[self]) == -self);
    }
    for (int64_t left = (tasks - 1) * rounds; self == 0 && left > 0; left--) {
        int64_t client = runtime.receive(queues[0]);
        runtime.send(queues[client], -client);
    }
    return 0;
}

static int pass_along_chain(void *index)
{
    intptr_t self = (intptr_t)index;
    for (int64_t number = 0; number < rounds; number++) {
        VERIFY(self == 0 || runtime.receive(queues[self]) == number);
        if (steps > 0)
            compute_steps(steps);
        if (self + 1 < tasks)
            runtime.send(queues[self + 1], number);
    }
    return 0;
}

static const struct kind {
    const char *name;
    job_fn *task;
    int transfers, steps;
} kinds[] = {
    {"ring_N_M", pass_round_ring, TRANSFERS, 0},
    {"fan_in_N_M", fan_in, TRANSFERS, 0},
    {"fan_out_N_M", fan_out, TRANSFERS, 0},
    {"requests_N_M", request_or_answer, TRANSFERS / 2, 0},
    {"stages_N_M", pass_along_chain, TRANSFERS, 0},
    {"work_N_M", pass_along_chain, WORK_TRANSFERS, STEPS_IN_MICROSECOND},
};

static void time_traffic(const struct kind *kind, int capacity)
{
    int64_t links = kind->task == pass_round_ring ? tasks : tasks - 1;
    rounds = scaled(kind->transfers / links);
    steps = kind->steps;
    queues = allocate((size_t)tasks, sizeof *queues);
    for (int i = 0; i < tasks; i++)
        queues[i] = runtime.create(capacity);
    double start = wall_time();
    runtime.run(tasks, kind->task);
    report("time", (wall_time() - start) / (double)(links * rounds), "ns/item");
    report_work(links * rounds);
    for (int i = 0; i < tasks; i++)
        runtime.destroy(queues[i]);
    free(queues);
}

static job_fn *threads_task;

static void *call_task(void *index)
{
    threads_task(index);
    return NULL;
}

void run_on_threads(int count, job_fn *task)
{
    threads_task = task;
    on_threads(count, call_task);
}

void offer_traffic(const struct queue_runtime *chosen_runtime)
{
    runtime = *chosen_runtime;
    for (const struct kind *kind = kinds; kind < kinds + LENGTH(kinds); kind++) {
        int capacity;
        if (chosen_with_numbers(kind->name, &tasks, &capacity)) {
            VERIFY(tasks >= 2);
            time_traffic(kind, capacity);
        }
    }
}
