/* shares.h: deals every CPU of a topology to exactly one worker. */
#ifndef HARDWARE_SHARES_H
#define HARDWARE_SHARES_H

#include "hardware/topology.h"

#include <stdint.h>

/* Sets owners[n] for each CPU number n. There are from 1 to topology->count workers, and each
 * gets at least one CPU. Lower-numbered workers get the faster cores. */
void shares_deal(const struct topology *topology, int workers, int16_t *owners);

#endif
