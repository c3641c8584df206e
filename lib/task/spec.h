/* spec.h: the checks that the specs of a task and of a graph's node share. */
#ifndef TASK_SPEC_H
#define TASK_SPEC_H

#include <weir.h>

static inline bool spec_arg_is_valid(const void *arg, size_t size)
{
    return (!size || arg) && size <= WEIR_MAX_ARG_SIZE;
}

/* For `after` or `uses`. */
static inline bool spec_list_is_valid(const void *list, int count)
{
    return count >= 0 && count <= WEIR_MAX_DEPENDENCIES && (!count || list);
}

static inline bool spec_uses_are_valid(const weir_use *uses, int count)
{
    bool are_valid = spec_list_is_valid(uses, count);
    for (int index = 0; are_valid && index < count; index++)
        are_valid = uses[index].address != NULL;
    return are_valid;
}

#endif
