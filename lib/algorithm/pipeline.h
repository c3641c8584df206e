/* pipeline.h: one call of weir_pipeline. */
#ifndef ALGORITHM_PIPELINE_H
#define ALGORITHM_PIPELINE_H

#include "algorithm/stream.h"
#include "forkjoin/ticket_lock.h"
#include "helpers/helper_set.h"

struct pipeline {
    const weir_pipeline_spec *spec;
    void *arg;
    int most_lanes; /* that may be in a call at once, or have a local */
    struct attempt attempt;
    struct wait_hook wait_hook;
    struct ticket_lock finishing;
    struct helper_set helper_set;

    __attribute__((aligned(CACHE_LINE))) struct lock lock;
    int busy_lanes, numbered_lanes;
    unsigned items_timed;
    bool needs_one_lane; /* more would save next to no time */
    bool has_waited;     /* a callback has; this is kept only for lanes with locals */
    struct list idle_lanes;
    struct stream stream;
};

/* For the caller, during its visit. Returns once the stream is over and every lane has returned. */
void pipeline_run_lanes(struct pipeline *pipeline);

#endif
