/* values.c: weir_with and weir_value. */
#include "base/values.h"

#include "base/context.h"
#include "forkjoin/fork.h"

#include <stdlib.h>

/* Copies the outer bindings after the new one, except any that it hides. Returns the new count. */
static size_t bindings_extend(struct binding *bindings, struct binding innermost,
                              const struct binding *outer)
{
    size_t count = 0;
    bindings[count++] = innermost;
    for (; outer && outer->key; outer++) {
        if (outer->key != innermost.key)
            bindings[count++] = *outer;
    }
    bindings[count] = (struct binding){0};
    return count;
}

int weir_with(const void *key, void *value, weir_fn *fn, void *arg)
{
    if (!key || !fn)
        return -EINVAL;
    struct context context;
    context_inherit(&context, context_read());
    size_t room = bindings_count(context.values) + 2; /* for the new one, and the end */
    struct binding few[FEW_ON_STACK];
    struct binding *bindings = room <= FEW_ON_STACK ? few : malloc(room * sizeof *bindings);
    if (!bindings)
        return -ENOMEM;
    size_t count = bindings_extend(bindings, (struct binding){key, value}, context.values);
    context.values = bindings;
    int status = count <= WEIR_MAX_VALUES ? context_call(&context, fn, arg) : -E2BIG;
    if (bindings != few)
        free(bindings);
    return status;
}

void *weir_value(const void *key)
{
    const struct binding *binding = context_read()->values;
    while (binding && binding->key && binding->key != key)
        binding++;
    return binding ? binding->value : NULL;
}
