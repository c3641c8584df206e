/* pipeline.h: one call of weir_pipeline. */
#ifndef ALGORITHM_PIPELINE_H
#define ALGORITHM_PIPELINE_H

#include "algorithm/recruiter.h"
#include "algorithm/standby.h"
#include "algorithm/stream.h"

struct pipeline {
    const weir_pipeline_spec *spec;
    void *arg;
    struct attempt attempt;
    struct ticket_lock finishing;
    struct standby standby;

    /* Under the standby's lock. */
    struct stream stream;
    int busy_lanes, lanes_begun;
    uint64_t calls_ended;
    unsigned items_timed;
    bool needs_one_lane; /* more would save next to no time */
    bool has_watcher;
    weir_time no_watcher_until;
    struct recruiter recruiter;
};

/* The recruiter's `lane`. */
void pipeline_run_lane(struct recruiter *recruiter);

#endif
