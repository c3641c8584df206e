/* trial.h: runs each trial in a fresh process, so that it meets weir's first-use paths too. */
#ifndef TESTS_FAULTS_TRIAL_H
#define TESTS_FAULTS_TRIAL_H

/* Returns one of its caller's own outcomes, from 0 to 9. */
typedef int trial_fn(int number, const void *arg);

enum { MOST_TRIALS_AT_ONCE = 48 };

/* Runs trials [first, first + count) side by side: a pool without stacks idles for a second before
 * it refuses a task. Any crash, failed check or sanitizer's report fails the test. */
void run_trials(trial_fn *trial, const void *arg, int first, int count, int outcomes[]);

#endif
