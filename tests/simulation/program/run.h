/* run.h: the state of a running program, and the checks that its parts share. */
#ifndef PROGRAM_RUN_H
#define PROGRAM_RUN_H

#include "program/host.h"
#include "program/program.h"

/* What has happened to one node. Fields that weir must order are plain, so that TSan checks it. */
struct record {
    int starts, ends, discards;
    int result;
    bool is_joining; /* its children */
    /* As a task. */
    struct brood *brood;
    int position; /* among its siblings */
    bool is_accepted;
    weir_task *handle;
    bool is_counted, is_over; /* under the host's lock */
    /* As a SEND. */
    bool is_sent;
    atomic_int receipts;
};

struct guarded {
    weir_mutex mutex;
    const struct node *holder;
};

/* Where each AWAIT_SIGNAL takes one of the tickets that another thread posts. */
struct counter {
    weir_mutex mutex;
    weir_condition condition;
    int tickets;
    bool is_entered;
};

extern struct world {
    const struct program *program;
    const struct round *round;
    weir_time began; /* when the program did */
    FILE *nowhere;
    weir_pool *pools[MOST_POOLS];
    weir_token *tokens[TOKENS];
    weir_semaphore *semaphores[SEMAPHORES];
    weir_channel *channel;
    struct guarded guarded[MUTEXES];
    struct counter counter;
    char keys[KEYS];
    int events[TOKENS];
    atomic_int events_set;
    atomic_int holders[SEMAPHORES];
    atomic_int accepted[MOST_POOLS], refused[MOST_POOLS], shared_threads[MOST_POOLS];
    atomic_int started_workers, stopped_workers;
    int outside_tasks[MOST_POOLS]; /* not yet ended; under the host's lock */
    struct record records[MOST_NODES];
} world;

#define EXPECT(condition, ...) ((condition) ? (void)0 : fail(__VA_ARGS__))
#define EXPECT_AT(node, condition, promise)                                                        \
    EXPECT(condition, "node %d: %s: %s is false", (node)->id, promise, #condition)
#define EXPECT_SUCCESS(call) expect_success(call, #call)

static inline void expect_success(int status, const char *call)
{
    EXPECT(status == 0, "%s gave %d", call, status);
}

static inline struct record *record_of(const struct node *node)
{
    return &world.records[node->id];
}

/* Returns the new count. Relaxed, so that the checks add no ordering that weir forgot. */
static inline int count_add(atomic_int *count, int amount)
{
    return atomic_fetch_add_explicit(count, amount, memory_order_relaxed) + amount;
}

static inline weir_token *token_of(const struct node *node)
{
    return node->object == NO_TOKEN ? NULL : world.tokens[node->object];
}

static inline double rate_of(const struct node *node)
{
    return node->interval ? (double)WEIR_SECONDS(1) / (double)node->interval : 0;
}

/* run_node.c */
int run_node(void *arg); /* takes a node, as a weir_fn */
/* The children lie evenly spaced among the indices, and the other indices do nothing. */
int run_child_at(const struct node *node, int64_t index);
void expect_ran_once(const struct node *node);
/* For a wait that began at `since`: it may fail only by a real timeout or cancellation. */
void expect_fair_wait(const struct node *node, int status, weir_time since, weir_time timeout);
/* For the node's `starts`th start since `since`. */
void expect_rate_kept(const struct node *node, int starts, weir_time since);
/* The body of a callback that must run one at a time. */
void take_turn(const struct node *node, atomic_int *in_progress);

/* The first member of a loop's or a pipeline's `arg`, which is also each lane's local. */
struct lanes {
    const struct node *node;
    int limit, finishes;
    atomic_int locals, in_callback;
};
struct lanes lanes_of(const struct node *node);
int init_local(int lane, void *arg, void **local);
void finish_local(void *local, void *arg);
void expect_locals_finished(const struct lanes *lanes);

/* run_tenancy.c. A thread's local is a list of the nodes that it is in the middle of. */
struct tenant {
    const struct node *node; /* NULL for a client's own code */
    struct tenant *older;
    bool is_shared_task;
};
/* What the harness itself may use of a task's stack before it looks. */
enum { STACK_SLACK = 2048 };
void tenant_enter(struct tenant *tenant, const struct node *node);
void tenant_leave(struct tenant *tenant);
/* For a pool that was made at `since`, and has had no loop with a limit above `most_lanes`. */
void expect_threads_bounded(weir_pool *pool, const weir_pool_options *options, int most_lanes,
                            weir_time since);

/* run_bounds.c */
void run_bounds(const struct bounds *plan);

/* run_tasks.c */
/* The most overdrafts that the valve can have given a spawner in that time. */
int overdrafts_after(weir_time passed);
void run_spawn(const struct node *node);
void run_group(const struct node *node);

/* run_dependencies.c */
struct anchor {
    const struct node *node; /* whose children may follow it */
    weir_task *task;
    weir_semaphore *gate;
    bool has_ended;
};
struct dependencies {
    weir_task *after[MOST_CHILDREN];
    weir_use uses[2 * ADDRESSES + 1];
};
void anchor_start(struct anchor *anchor, const struct node *node);
void anchor_finish(struct anchor *anchor);
/* These three concern the child at `position`. */
void dependencies_fill(struct dependencies *lists, weir_task_spec *spec,
                       const struct anchor *anchor, int position);
void expect_dependencies_met(const struct anchor *anchor, int position);
bool dependency_may_have_failed(const struct node *node, int position);

/* run_team.c */
void run_team(const struct node *node);

/* run_timeliness.c */
void run_timeliness(const struct timeliness *plan);

/* run_loop.c */
void run_loop(const struct node *node);

/* run_graph.c */
void run_graph(const struct node *node);
/* Runs a graph in which `attend` is called that many times, between narrow stretches. */
int meet_as_nodes(const struct round *round, weir_fn *attend, void *arg);

/* run_wavefront.c: does nothing for most seeds. */
void run_wavefront(uint64_t seed);

/* run_algorithms.c */
void run_pipeline(const struct node *node);
void run_reduction(const struct node *node);

/* run_channels.c */
void run_send(const struct node *node);
void run_receive(const struct node *node);
void run_stream(const struct node *node);
void run_select(const struct node *node);
/* Checks that each item sent on the round's channel arrived once, or is still in it. */
void drain_channel(void);

/* run_locks.c */
void run_lock(const struct node *node);
void run_await_signal(const struct node *node);
/* Posts a ticket for each AWAIT_SIGNAL of the round, and none to spare. */
void post_signals(const struct round *round);
void expect_mutexes_free(void);

/* run_meeting.c */
void run_meeting(const struct round *round);

/* run_parting.c: destroys the first pool. */
void run_parting(enum parting parting);

#endif
