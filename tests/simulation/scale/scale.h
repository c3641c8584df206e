/* scale.h: shapes of work, and the figures that are taken from them. The same shapes run on
 * modelled CPUs (model_host.c) and on real ones (real_host.c). */
#ifndef SCALE_SCALE_H
#define SCALE_SCALE_H

#include "program/host.h"

enum { MOST_CPUS = 256 };

/* In nanoseconds. docs/scaling.md says what each is for. */
extern struct prices {
    weir_time transfer, store_buffer, wake, wake_latency, barrier, interrupt;
    weir_time context_switch, pin, start;
} prices;

/* What the model has counted so far. Real CPUs count nothing. */
extern struct traffic {
    int64_t transfers, wakes, barriers, switches;
} traffic;

struct graph_size {
    int64_t indices;
    double least_time; /* that its critical path and the CPUs allow, in indices */
};

struct shape {
    const char *name;
    /* Does one round: calls work_on() once for each index below `indices`. */
    void (*run)(weir_pool *pool, int64_t indices);
    /* For a graph, in place of `work`. */
    struct graph_size (*build)(void);
    weir_time work;      /* for each CPU, in a round */
    weir_time mean_cost; /* of an index */
    weir_time pause;     /* before each round */
    int rounds;
    bool is_skewed, has_own_threads;
    bool counts_time; /* it calls work_for() instead, and `indices` only gives its size */
    bool is_long;     /* so --check runs it only by name */
};

/* For one round, but the first is the median and the others are means. */
struct figures {
    double speedup, last_start, cpus_used, kept_percent;
    double transfers, wakes, barriers, switches;
    double first_speedup;   /* of the first round on a new pool */
    double allowed_speedup; /* by a graph's critical path */
};

/* shapes.c: the list ends with a NULL name. */
extern const struct shape shapes[];

/* graph_shapes.c. A process builds one graph. */
struct graph_size build_cholesky(void);
struct graph_size build_frame(void);
struct graph_size build_staged_frame(void);
void run_built_graph(weir_pool *pool, int64_t indices);

/* figures.c. A process measures once. */
void measure(const struct shape *chosen, int cpu_count, struct figures *figures);
void work_on(int64_t begin, int64_t end);
void work_for(weir_time duration);
int measured_cpus(void);

/* The hosts. They also give host_start, host_compute and host_sleep. */
extern const char host_label[];
/* How many rounds to run for each that a shape asks for. */
extern const int host_repeats;
/* Calls run() as the first thread of a machine with that many CPUs. It must end the process. */
void host_boot(int cpus, void (*run)(void));
weir_time host_now(void);
int host_cpu(void);
void host_pin(int cpu);
/* Forgets where threads have waited for cache lines so far, or prints it. */
void host_clear_profile(void);
void host_print_profile(void);

#endif
