/* model.h: a machine of many CPUs, in place of the simulator's seeded scheduler.
 *
 * Each thread has a clock of its own, and machine.now is that of the one that is being simulated.
 * Before each atomic operation or system call, every thread that is further behind goes first. */
#ifndef SCALE_MODEL_H
#define SCALE_MODEL_H

#include "simulator/simulator.h"

#include "platform/compiler.h"
#include "platform/coroutine.h"
#include "scale/scale.h"

struct simulated_thread {
    /* When it next does something: goes on if RUNNING, looks for a CPU if BLOCKED or WOKEN, and
     * takes its CPU by force if QUEUED. */
    weir_time due;
    int place; /* in the agenda */
    enum { RUNNING, QUEUED, BLOCKED, WOKEN, ENDED } state;
    int cpu, pin;
    const void *object;      /* that it is blocked on */
    weir_time unpaid;        /* time that it still had to spend when it lost its CPU */
    weir_time got_cpu, turn; /* when it last got a CPU, and how long it kept the one before */
    weir_time cpu_time;      /* in the turns that have ended */
    weir_time stores_done;   /* when its last store takes effect */

    struct coroutine coroutine;
    void *(*run)(void *);
    void (*farewell)(void *);
    void *arg, *farewell_arg;

    /* Its thread-locals. */
    struct thread *record;
    int error;
    OWN_CACHE_LINE struct weir_forks_ forks;
};

/* threads.c: simulates the threads in order of time. */
extern struct simulated_thread *running, threads[];
extern int thread_count;
/* Lets all that are due earlier go first. */
void catch_up(void);
void spend(weir_time duration);
/* For a thread other than the running one. */
void reschedule(struct simulated_thread *thread, weir_time due);
/* The running thread stops until its `due`, or until it is rescheduled. */
void step_aside(weir_time due);

/* kernel.c: shares the CPUs among the threads. */
/* For a thread that is due, but not RUNNING. */
void kernel_find_cpu(struct simulated_thread *thread);
void kernel_leave_cpu(void);

/* caches.c */
void caches_boot(void);

#endif
