/* item.h: what the scenarios of queues push. Whoever takes one writes to it, as freeing it would.
 */
#ifndef MODEL_ITEM_H
#define MODEL_ITEM_H

#include "base/work.h"
#include "scenario.h"

struct item {
    struct work work;
    int pushes, takes;
};

static inline void take(struct work *work)
{
    if (work) {
        struct item *item = CONTAINER_OF(work, struct item, work);
        REQUIRE(item->pushes == 1 && ++item->takes == 1);
    }
}

#endif
