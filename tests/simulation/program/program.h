/* program.h: a random program: pools, and rounds in which outside threads each run a tree of nodes.
 * It depends on its seed alone, and by weir's promises it cannot deadlock. */
#ifndef PROGRAM_PROGRAM_H
#define PROGRAM_PROGRAM_H

#include <weir.h>

enum {
    MOST_NODES = 160,
    MOST_CHILDREN = 8,
    MOST_ROUNDS = 3,
    MOST_CLIENTS = 3,
    MOST_POOLS = 2,
    MOST_INDICES = 128,
    MOST_STREAM_TASKS = 2, /* producers, and as many consumers */
    MOST_STREAM_ITEMS = 4,
    ADDRESSES = 3, /* that siblings may use */
    SEMAPHORES = 2,
    MUTEXES = 2,
    KEYS = 2,
    MOST_STAGES = 3,
    TOKENS = 2, /* and as many events, each set before its token is cancelled */
    NO_TOKEN = -1
};

enum kind {
    /* These have no children. */
    COMPUTE,
    SLEEP,
    YIELD,
    AWAIT_CANCEL,
    AWAIT_EVENT,
    CANCEL_TOKEN,
    DUMP,
    SEND,
    RECEIVE,
    STREAM,
    SELECT,
    AWAIT_SIGNAL,
    /* These have one. */
    WITHIN,
    SHIELD,
    BLOCKING,
    RUN,
    ACQUIRE_PERMIT,
    LOCK,
    WITH,
    /* These have several. */
    SEQUENCE,
    FORK,
    SPAWN,
    GROUP,
    TEAM,
    LOOP,
    GRAPH,
    PIPELINE,
    REDUCTION,
    KIND_COUNT
};

/* How a child of SPAWN or GROUP is submitted. */
struct submission {
    weir_priority priority;
    weir_time admit_timeout;
    weir_time delay; /* before it is cancelled, or for a timed wait on its handle */
    bool no_wait, shares_thread, copies_arg, has_handle, is_cancelled;
    bool is_by_sibling;     /* the child before it submits it */
    unsigned after;         /* a bit for each earlier sibling */
    unsigned reads, writes; /* a bit for each address */
    bool follows_anchor;
};

struct node {
    enum kind kind;
    int id, last_id; /* its descendants have the ids between */
    int pool;
    bool is_outside;                 /* of any task, fork, loop or blocking call */
    bool is_cancellable;             /* something may cancel it */
    unsigned tokens;                 /* a bit for each that reaches it */
    const struct node *values[KEYS]; /* the WITH that gives it each key, or NULL */
    bool never_waits;                /* nor does any descendant */
    bool is_task, may_share;         /* its thread, as its task, loop or pipeline asks */
    int task_pool;
    int status; /* returned if non-zero */
    struct submission submission;

    weir_time time; /* a duration or a timeout */
    int object;     /* which token, event, semaphore, mutex or key */
    bool variant;   /* picks between two ways to make the same call */
    /* For GROUP and the kinds after it. A pipeline's backlog is its window. */
    int limit, backlog, indices, grain, max_grain;
    weir_time interval, cancel_after;
    bool share_threads, keep_going, first_success, has_callbacks, callbacks_wait, reports_progress;
    bool from_front, is_box; /* for LOOP */
    bool is_exact;           /* for TEAM */
    /* For SPAWN and GROUP. An anchor that outlasts them ends only after they have been waited for.
     */
    bool first_to_end, has_dependencies, has_anchor, anchor_outlasts;
    int anchor_pool;
    weir_time anchor_time;
    /* For STREAM, where no consumers means that the caller receives. */
    int producers, consumers, items, capacity;
    bool selects; /* between two channels */
    /* For GRAPH, `cases` seeds the edges. For SELECT: a bit for each of a send, a receive and an
     * event. */
    int cases;
    /* For PIPELINE, where no stages means a transform. The children run in `busy_stage`. In a TEAM,
     * a barrier follows each child that is `in_order`, and with `keep_going` one member leaves
     * after child `busy_stage`. */
    int stage_count, busy_stage;
    unsigned in_order; /* a bit for each stage */

    int count;
    struct node *children[MOST_CHILDREN];
};

enum meeting {
    NO_MEETING,
    MEETING_OF_TASKS,
    MEETING_OF_FORKS,
    MEETING_OF_BODIES,
    MEETING_OF_NODES,
    MEETING_IN_THEFT
};

struct round {
    int clients;
    struct node *roots[MOST_CLIENTS];
    bool enters_pool[MOST_CLIENTS]; /* through weir_run */
    bool is_niced[MOST_CLIENTS];
    weir_time token_delays[TOKENS];
    int channel_capacity, permits[SEMAPHORES];
    bool destroys_pool; /* while its clients are still at work */

    bool rests; /* at its end, until nothing is running */

    bool meets_early; /* beside the clients, instead of after them */
    enum meeting meeting;
    int attendance;
    bool meets_in_task;
    weir_time meeting_delay;
};

/* The last spawn, whose call may still be returning while its pool is destroyed. */
enum parting { NO_PARTING, PARTING_TASK, PARTING_MEMBER, PARTING_LIMITED_MEMBER };

enum promise {
    NO_PROMISE,
    ENDED_WAIT_RUNS,
    WAKERS_SPREAD,
    BLOCKED_CODE_YIELDS,
    URGENT_TASK_STARTS,
    URGENCY_FLOWS,
    CANCELLED_TASK_LEAVES,
    FREE_WORKERS_JOIN
};

/* A trial of one promise about time, after the rounds. */
struct timeliness {
    enum promise promise;
    int workers, waiters;
    bool as_loop; /* the long code is a loop's bodies, and not tasks */
    weir_time delay;
};

enum bound {
    NO_BOUND,
    CAPACITY_VALVE,
    BACKLOG_VALVE,
    OWN_GROUP,
    THREAD_BOUND,
    THREAD_RATION,
    CHOSEN_WORKERS,
    JOIN_IS_CALL
};

/* A trial of one bound, after that. */
struct bounds {
    enum bound bound;
    int workers, overdraft;
    int size; /* a capacity, a backlog or a limit */
    weir_time delay;
};

struct program {
    int pool_count, round_count, node_count;
    weir_pool_options pools[MOST_POOLS];
    bool has_hooks[MOST_POOLS];
    struct round rounds[MOST_ROUNDS];
    enum parting parting;
    bool parts_as_stranger;
    struct timeliness timeliness;
    struct bounds bounds;
    struct node nodes[MOST_NODES];
};

/* Whether any of its jobs may have to share a thread. */
bool pool_shares_all(const struct program *program, int pool);
void program_generate(struct program *made, uint64_t seed);
/* Runs it on the host, and fails if weir breaks a promise. */
void program_run(const struct program *program);
/* With how far each node has got. */
void program_print(const struct program *program, FILE *out);

#endif
