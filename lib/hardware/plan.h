/* plan.h: decides how many workers a pool has and where each runs, and records why.
 * It asks the system nothing, so it can plan for any machine. */
#ifndef HARDWARE_PLAN_H
#define HARDWARE_PLAN_H

#include "hardware/settings.h"
#include "hardware/steal_order.h"
#include "hardware/topology.h"

struct plan_request {
    struct settings settings;
    struct cpu_mask mask; /* not empty */
    int quota;            /* thousandths of a CPU; 0 for none */
    bool blind;           /* the machine's topology cannot be read */
    bool has_openmp;      /* an OpenMP runtime is loaded */
    bool is_filtered;     /* the process is a service whose filter may forbid pinning */
    unsigned rotation;    /* with WEIR_PIN_CORES, picks which core of its share a worker gets */
};

enum plan_reason {
    PLAN_BY_OPTION,
    PLAN_BY_ENVIRONMENT,
    PLAN_BY_MASK,
    PLAN_BY_CORES,
    PLAN_BY_QUOTA,
    PLAN_BY_LIMIT,
};

enum plan_binding {
    PLAN_PINNED_TO_SHARES,
    PLAN_PINNED_TO_CORES,
    PLAN_UNPINNED_BY_REQUEST,
    PLAN_UNPINNED_ALONE,    /* one worker or one CPU: its share is the whole mask */
    PLAN_UNPINNED_CROWDED,  /* more workers than CPUs: pinned, two could queue beside an idle CPU */
    PLAN_UNPINNED_OPENMP,   /* a region that a worker began would be confined to its share */
    PLAN_UNPINNED_FILTERED, /* a request to pin might kill the process */
    PLAN_UNPINNED_BLIND,    /* the topology is unknown */
};

struct plan {
    int workers;
    int cpus; /* usable at once: the smaller of the mask and the quota */
    enum plan_reason reason;
    enum plan_binding binding;
    struct steal_order steal_order;
    struct cpu_mask mask;

    /* Empty unless pinned. */
    struct topology topology;
    struct topology_cpu *homes; /* for each worker, the first CPU of its fastest core */
    int16_t *owners;            /* for each CPU number, the worker that it was dealt to, or -1 */
    int owner_count;
};

/* The smaller of a mask and a quota, which is in thousandths of a CPU and counts if positive. */
int plan_usable_cpus(const struct cpu_mask *mask, int quota);

/* Loading a topology takes longer than all the rest of making a pool, and many plans are the same
 * whatever it says. */
bool plan_needs_topology(const struct plan_request *request);

/* `machine` is read only if it is needed. Returns 0, or -ENOMEM with nothing to free. */
int plan_make(struct plan *plan, const struct plan_request *request,
              const struct topology *machine);
void plan_free(struct plan *plan);
bool plan_is_pinned(const struct plan *plan);
/* The CPUs that a worker may run on. */
void plan_share(const struct plan *plan, int worker, struct cpu_mask *share);
/* Those of all the workers below a number. */
void plan_shares_below(const struct plan *plan, int workers, struct cpu_mask *shares);

#endif
