/* values.h: the values that weir_with has given to running code.
 *
 * They are a flat array with each key once, so a lookup or a copy costs the same however deeply the
 * calls nest. Nothing is shared for longer than a call: a task, which may outlive it, has a copy.
 */
#ifndef BASE_VALUES_H
#define BASE_VALUES_H

#include "base/block.h"

#include <stdlib.h>
#include <string.h>

/* An array of these ends with a NULL key. */
struct binding {
    const void *key;
    void *value;
};

/* The array may be NULL. The count leaves out its end. */
static inline size_t bindings_count(const struct binding *bindings)
{
    size_t count = 0;
    while (bindings && bindings[count].key)
        count++;
    return count;
}

static inline size_t bindings_size(const struct binding *bindings)
{
    return (bindings_count(bindings) + 1) * sizeof *bindings;
}

/* Returns a copy to release with bindings_free, or NULL if memory is short. */
static inline struct binding *bindings_copy(const struct binding *bindings)
{
    size_t size = bindings_size(bindings);
    struct binding *copy = block_allocate_sized(size);
    return copy ? memcpy(copy, bindings, size) : NULL;
}

static inline void bindings_free(struct binding *copy)
{
    block_free_in_class(copy, block_class_for(bindings_size(copy)));
}

#endif
