/* blockers.h: who waits for whom in a census. */
#ifndef INSPECT_BLOCKERS_H
#define INSPECT_BLOCKERS_H

#include "task/census.h"

/* Returns 0 or -ENOMEM. */
int census_link(struct census *census);

#endif
