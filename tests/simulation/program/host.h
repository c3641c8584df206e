/* host.h: what a program needs besides weir. The simulator gives it, and so do real threads. */
#ifndef PROGRAM_HOST_H
#define PROGRAM_HOST_H

#include <stdatomic.h>
#include <weir.h>

struct host_thread;

/* Calls run() as the first thread, and fails if that hangs. */
void host_run(uint64_t seed, void (*run)(void));
/* Prints figures about all runs so far. */
void host_report(void);
extern const char host_replay_command[];

struct host_thread *host_start(void *(*run)(void *), void *arg);
void host_join(struct host_thread *thread);
/* A pointer of the calling thread's own, at first NULL. */
void **host_local(void);
/* What is left of the calling thread's own stack, or 0 if the caller is on another. */
size_t host_free_stack(void);
/* Only the simulator's threads change their nice value. New threads inherit it. */
void host_nice(void);
bool host_is_niced(void);

/* These keep the thread, as code that knows nothing of weir would. */
void host_compute(weir_time duration);
void host_sleep(weir_time duration);
void host_await(atomic_int *count, int wanted);
void host_raise(atomic_int *count);

/* An event is a descriptor that is readable once it has been set. */
int host_open_event(void);
void host_set_event(int event);
void host_close_event(int event);

/* For sections that do not call weir. */
void host_lock(void);
void host_unlock(void);

/* Fails if the other threads never come to rest. Only the simulator can tell. */
void host_expect_rest(void);
/* False if membarrier will be withdrawn, after which a busy owner's work may stay its own. */
bool host_keeps_barrier(void);

/* Whether delays can be judged: the clock is virtual, and no thread or stack will be refused. */
bool host_keeps_time(void);
/* For how long the host has held threads up so far, which no promise about time can cover. */
weir_time host_excused_time(void);

/* The simulator shrinks these two constants of weir's. */
int host_first_thread_bound(void);
int host_most_overdrafts(void);
/* Whether weir takes a pool's `workers` for the program's choice. */
bool host_chooses_workers(void);
/* Sets how many threads the simulated system has for weir, once weir's last count has lapsed. */
void host_limit_threads(int limit);

/* Prints the cause and the seed, and ends the process. */
__attribute__((noreturn, format(printf, 1, 2))) void fail(const char *format, ...);

#endif
