/* ceilings.h: how much is left of the system's limits that threads use up. */
#ifndef HARDWARE_CEILINGS_H
#define HARDWARE_CEILINGS_H

#include <stdbool.h>
#include <stdint.h>

enum ceiling { CEILING_THREADS, CEILING_MAPPINGS, CEILING_ADDRESS_SPACE, CEILING_COUNT };

/* In threads, mappings and bytes. */
struct ceilings {
    int64_t amounts[CEILING_COUNT];
};

/* What is free under the tightest limit of each kind. `own` is what the caller knows to be in use,
 * which stands in for whatever the system does not say. It opens files only if it `may_read`. */
struct ceilings ceilings_measure(const struct ceilings *own, bool may_read);

#endif
