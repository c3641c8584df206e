/* sync.h: the workloads on select, locks and descriptors. harness.h says how an offer works. */
#ifndef BENCH_SYNC_H
#define BENCH_SYNC_H

#include "harness.h"
#include "kernels.h"

#include <poll.h>

enum { SELECT_CHANNELS = 4, SELECT_CAPACITY = 64, POLL_DESCRIPTORS = 900 };

/* Both return the sum of the numbers received. In `select`, a task for each channel sends the
 * numbers below `each`, and one task selects among the channels. In `select_ready`, a single task
 * sends each number below `count` to the channels in turn, and at once selects among them. */
void offer_select(int64_t (*fan_in)(int64_t each));
void offer_select_ready(int64_t (*send_and_select)(int64_t count));

/* mutex_alone, mutex_pair and mutex_crowd. That many tasks or threads each do `rounds` rounds of:
 * lock, work_locked, unlock, compute_steps. */
typedef void contend_fn(int contenders, int64_t rounds, int steps_unlocked);
void offer_mutex(contend_fn *contend);
/* semaphore_pair and semaphore_crowd: the same, with a semaphore of one permit for the lock. */
void offer_semaphore(contend_fn *contend);
void work_locked(void);

/* Waits for one of the descriptors, and calls answer_descriptors, until that returns false. */
void offer_poll(void (*serve)(struct pollfd *fds, size_t count));
bool answer_descriptors(const struct pollfd *fds, size_t count);

#endif
