/* lineage.h: tells whether code is work of a limited group, however indirectly.
 * Each such group has a bit, which its members hand down to all that they start. Past 63 groups
 * some share a bit, and a spawn that could have waited may then be let through: never the reverse.
 */
#ifndef TASK_LINEAGE_H
#define TASK_LINEAGE_H

#include <stdint.h>

/* The least used bit, if possible one that is not in `avoided`. */
uint64_t lineage_acquire(uint64_t avoided);
void lineage_release(uint64_t bit);

#endif
