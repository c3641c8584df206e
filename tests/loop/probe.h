/* probe.h: runs a loop and records what it did, checking on the way what every loop promises:
 * no index outside the range or twice, no more bodies than the limit, none left running, and
 * callbacks that never overlap. */
#ifndef TESTS_LOOP_PROBE_H
#define TESTS_LOOP_PROBE_H

#include "fixtures.h"

/* A test whose body runs on an ordinary thread, in a task, in a forked job that a worker took, and
 * in a loop body; each with a NULL pool meaning one of 1, 2 and 8 workers. All twelve share one
 * process, which takes longer to start than most take to run. */
#define LOOP_TEST(suite, name)                                                                     \
    static void loop_test_##suite##_##name(void);                                                  \
    TEST(suite, name)                                                                              \
    {                                                                                              \
        call_from_everywhere(1, loop_test_##suite##_##name);                                       \
        call_from_everywhere(2, loop_test_##suite##_##name);                                       \
        call_from_everywhere(8, loop_test_##suite##_##name);                                       \
    }                                                                                              \
    static void loop_test_##suite##_##name(void)

void call_from_everywhere(int workers, void (*test)(void));

/* Orders nothing: it gives a loop that is wrong the time to show it. */
#define LINGER WEIR_MS(1)

enum { PROBE_VISITS = 2048, PROBE_ORDER = 16 };

typedef struct probe probe;
struct probe {
    /* What to run. With range_body, the loop is a weir_for_range; with no body, each returns 0. */
    int64_t begin, end;
    int (*body)(probe *loop, int64_t index);
    int (*range_body)(probe *loop, int64_t begin, int64_t end);
    weir_for_options options;
    bool with_locals;
    int failing_init; /* which local_init fails, from 1 */

    /* For the test's bodies. */
    int action, second_action;
    counter met, count;
    void *context;

    /* What happened. */
    weir_for_result result;
    counter started, inits, finishes, reported;
    gauge bodies;
    counter visits[PROBE_VISITS]; /* by offset from begin, for the first indices */
    int64_t order[PROBE_ORDER];   /* the first bodies, as they started */
    int64_t failed[PROBE_ORDER];  /* the first calls of on_failure: index, */
    int statuses[PROBE_ORDER];    /* and status */
    gauge reporting, finishing;
    counter lanes_in_use[PROBE_VISITS];
};

/* Returns the loop's status. */
int run_probe(probe *loop);
int run_loop(void *loop); /* the same, as a weir_fn */
void check_visited(const probe *loop, int64_t begin, int64_t end);
/* Runs it, and checks that every index ran and the result says so. */
void check_completes(probe *loop);

/* Actions are statuses to return, or this one: cancel the loop's token and return 0. */
enum { CANCEL = 1000 };
int take_action(probe *loop, int action);

/* These wait through weir, so they work on one worker. */
void meet(probe *loop, int parties);
void await_should_exit(int64_t index);

/* Runs 0..10 with limit 2 and a token of its own. Indices 0 and 5 meet before `body` is called. */
int run_two_lanes(probe *loop, int (*body)(probe *loop, int64_t index));
/* Such a body: 0 takes `action`; 5 takes `second_action` once the loop has seen that. */
int act_in_turn(probe *loop, int64_t index);
/* A body: the last index takes `action`. */
int act_at_last(probe *loop, int64_t index);
/* A range body: the range that holds 550 leaves its first index in `count`, and takes `action`. */
int act_in_range_of_550(probe *loop, int64_t begin, int64_t end);
/* One that does nothing. */
int accept_range(probe *loop, int64_t begin, int64_t end);

/* A plain body for weir_for. */
int index_must_not_run(int64_t index, void *unused);

#endif
