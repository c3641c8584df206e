/* sort.c: weir_sort's arguments, and its detour through pointers for large elements. */
#include "algorithm/sort.h"

#include "pool/pool.h"

#include <stdlib.h>
#include <string.h>
#include <weir.h>

static int sort_compare_pointed(const void *a, const void *b, void *arg)
{
    const struct sort_order *order = arg;
    return order->compare(*(char *const *)a, *(char *const *)b, order->arg);
}

/* Moves each element once, to the place whose entry in `sources` points at it. */
static int sort_permute(char *array, char **sources, size_t count, size_t size, char *spare)
{
    for (size_t first = 0; first < count; first++) {
        char *start = array + first * size, *hole = start;
        bool cancelled = false;

        if (sources[first] == start)
            continue;
        memcpy(spare, start, size);
        /* One cycle may cover the whole array, so it can stop at any hole. */
        for (size_t at = first; sources[at] != start && !cancelled;) {
            char *source = sources[at];
            memcpy(hole, source, size);
            sources[at] = hole;
            hole = source;
            at = (source - array) / size;
            cancelled = weir_cancelled();
        }
        memcpy(hole, spare, size);
        sources[(hole - array) / size] = hole;
        if (cancelled)
            return -ECANCELED;
    }
    return 0;
}

static int sort_through_pointers(struct sort_order *order, char *array, size_t count)
{
    char **sources = malloc(count * sizeof *sources + order->size); /* and one spare element */

    if (!sources)
        return -ENOMEM;
    for (size_t i = 0; i < count; i++)
        sources[i] = array + i * order->size;

    struct sort_order pointed = {sort_compare_pointed, order, sizeof *sources};
    int status = sort_parallel(&pointed, (char *)sources, count);
    if (status == 0)
        status = sort_permute(array, sources, count, order->size, (char *)(sources + count));
    free(sources);
    return status;
}

int weir_sort(void *base, size_t count, size_t size,
              int (*compare)(const void *a, const void *b, void *arg), void *arg)
{
    struct sort_order order = {compare, arg, size};

    if (!compare || size == 0 || count > PTRDIFF_MAX / size || (!base && count > 0))
        return -EINVAL;
    weir_pool *pool = NULL;
    int status = pool_resolve(&pool);
    if (status || count < 2)
        return status;
    return size > SORT_LARGEST_DIRECT ? sort_through_pointers(&order, base, count)
                                      : sort_parallel(&order, base, count);
}
