/* freeze.h: holds all of a pool's threads at their safepoints, for the dump. */
#ifndef POOL_FREEZE_H
#define POOL_FREEZE_H

#include <weir.h>

/* False if some thread did not reach its safepoint, as under a debugger. pool_thaw is due either
 * way. */
bool pool_freeze(weir_pool *pool);
void pool_thaw(weir_pool *pool);

#endif
