/* simulator.h: a machine whose threads are coroutines, whose clock is a number, and whose every
 * choice comes from a seed. */
#ifndef SIMULATOR_SIMULATOR_H
#define SIMULATOR_SIMULATOR_H

#include "simulator/prelude.h"

#include "program/random.h"

#include <time.h>

extern struct machine {
    struct random dice;
    weir_time now;
    int cpus; /* what weir is told; any number of threads may be running */
    bool caches_blocks, is_debug_build, wakes_spuriously;
    int barriers_left; /* before membarrier is refused; negative: it never is */
    bool keeps_barrier;
    bool hides_thread_states, chooses_workers;
    int thread_limit;      /* 0: none */
    int threads_to_refuse; /* to a pool that is running */
    int stacks_to_refuse;  /* to running workers: too few to make one give up on a task */
} machine;

/* threads.c */
struct simulated_thread;
/* Returns when every thread has ended. */
void threads_run(void *(*first)(void *), void *arg);
struct simulated_thread *simulated_start(void *(*run)(void *), void *arg);
void simulated_join(struct simulated_thread *thread);
void simulated_at_exit(void (*farewell)(void *), void *arg);
void **simulated_local(void);
void *simulated_stack(void);
/* The calling thread's id, from 1 up, and what the kernel would say of a thread. */
int simulated_id(void);
weir_time simulated_cpu_time(int id);
bool simulated_is_blocked(int id);
long simulated_sleeps(int id);
/* The calling thread's nice value, which the threads that it starts inherit. */
int *simulated_nice(void);
/* Like simulated_block, but to the kernel the thread is running. */
void simulated_compute(const void *object, weir_time deadline);
/* The time for which threads have been stalled or stepping so far, and so could not be prompt. */
weir_time threads_excused_time(void);
/* Until the deadline, or a wake for `object`, which may be NULL. */
void simulated_block(const void *object, weir_time deadline);
void simulated_wake_one(const void *object);
void simulated_wake_all(const void *object);
/* Whether every other thread is blocked with no deadline. */
bool threads_are_at_rest(void);
extern struct totals {
    uint64_t steps, switches;
} totals;

/* cpus.c: what depends on which CPU a thread has. */
enum { ANY_CPU = -1 };
void simulated_pin(int id, int cpu);
/* The caller's CPU, if that is below `count`. Otherwise ANY_CPU. */
int simulated_cpu(int count);
void simulated_yield(void);
void simulated_interrupt_all(void);

/* heap.c: memory is never reused within a run, so that any use after free shows. */
void heap_reset(void);
void *heap_allocate(size_t size, const char *file);
void *heap_allocate_zeroed(size_t size, const char *file);
void *heap_reallocate(void *memory, size_t size, const char *file);
char *heap_copy_text(const char *text, size_t most, const char *file);
void heap_free(void *memory);
void heap_audit(void);

/* stacks.c */
void stacks_reset(void);
void stacks_audit(void);

/* events.c: the only descriptors are eventfds. */
int event_open(void);
void event_close(int event);
/* Each returns how many bytes it moved, or -1. */
long event_write(int event);
long event_read(int event);
int events_poll(struct pollfd *fds, size_t count, const struct timespec *timeout);
void events_audit(void);

/* platform.c */
long simulated_membarrier(int command);

#endif
