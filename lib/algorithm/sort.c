/* sort.c: the sorts' arguments and memory, and their detours for large elements. */
#include "algorithm/sort.h"

#include "algorithm/algorithm.h"
#include "algorithm/blocks.h"
#include "algorithm/sort_key.h"
#include "platform/pages.h"
#include "platform/unwinding.h"
#include "pool/pool.h"

static char *sort_open_scratch(struct room *room, size_t count, size_t size)
{
    char *scratch = room_open(room, count, size);
    /* Faulting in small pages, and finding them again, costs more than a pass. Twice the size of a
     * huge page is sure to hold one. */
    if (scratch && count * size >= 2 << SLAB_SHIFT)
        pages_prefer_huge(scratch, count * size);
    return scratch;
}

/* ---- Large elements ---- */

/* Moves each element once, to the place whose entry in `sources` points at it. */
static int sort_permute(char *array, char **sources, size_t count, size_t size, char *held)
{
    for (size_t first = 0; first < count; first++) {
        char *start = array + first * size, *hole = start;
        bool cancelled = false;

        if (sources[first] == start)
            continue;
        memcpy(held, start, size);
        /* One cycle may cover the whole array, so it can stop at any hole. */
        for (size_t at = first; sources[at] != start && !cancelled;) {
            char *source = sources[at];
            memcpy(hole, source, size);
            sources[at] = hole;
            hole = source;
            at = (source - array) / size;
            cancelled = weir_cancelled();
        }
        memcpy(hole, held, size);
        sources[(hole - array) / size] = hole;
        if (cancelled)
            return -ECANCELED;
    }
    return 0;
}

/* Checks the arguments that both sorts have, and makes sure of a pool. */
static int sort_prepare(const void *base, size_t count, size_t size)
{
    if (size == 0 || count > PTRDIFF_MAX / size || (!base && count > 0))
        return -EINVAL;
    return pool_resolve(&(weir_pool *){NULL});
}

/* ---- By comparisons ---- */

int weir_sort_with_(void *base, size_t count, const struct weir_order_ *order,
                    const struct weir_sort_kernels_ *kernels)
{
    struct room room;
    char *scratch = sort_open_scratch(&room, count, order->size);
    if (!scratch)
        return -ENOMEM;
    int status = sort_by_comparing(&(struct sorter){*order, kernels, 0}, base, scratch, count);
    FORBID_UNWINDING();
    room_close(&room, scratch);
    return status;
}

static int sort_through_pointers(struct weir_order_ *order, char *array, size_t count)
{
    char **sources = malloc(count * sizeof *sources + order->size); /* and room for one element */

    if (!sources)
        return -ENOMEM;
    for (size_t i = 0; i < count; i++)
        sources[i] = array + i * order->size;

    struct weir_order_ pointed = {sort_compare_pointed, order, sizeof *sources};
    int status = weir_sort_with_(sources, count, &pointed, &sort_kernels);
    if (status == 0)
        status = sort_permute(array, sources, count, order->size, (char *)(sources + count));
    free(sources);
    return status;
}

int weir_sort(void *base, size_t count, size_t size,
              int (*compare)(const void *a, const void *b, void *arg), void *arg)
{
    struct weir_order_ order = {compare, arg, size};
    int status = compare ? sort_prepare(base, count, size) : -EINVAL;
    if (status || count < 2)
        return status;
    return size > SORT_LARGEST_DIRECT ? sort_through_pointers(&order, base, count)
                                      : weir_sort_with_(base, count, &order, &sort_kernels);
}

/* ---- By a key ---- */

static int sort_keyed(struct key_layout layout, char *array, size_t count)
{
    struct room room;
    char *scratch = sort_open_scratch(&room, count, layout.size);
    int status = scratch ? sort_by_digits(layout, array, scratch, count) : -ENOMEM;
    room_close(&room, scratch);
    return status;
}

/* Stands for a large element. */
struct sort_tag {
    char key[sizeof(uint64_t)];
    char *element;
};

static int sort_through_tags(struct key_layout layout, char *array, size_t count)
{
    struct sort_tag *tags =
        malloc(count * sizeof *tags + layout.size); /* and room for one element */

    if (!tags)
        return -ENOMEM;
    for (size_t i = 0; i < count; i++) {
        tags[i] = (struct sort_tag){.element = array + i * layout.size};
        memcpy(tags[i].key, tags[i].element + layout.offset, key_width(layout.type));
    }
    int status = sort_keyed((struct key_layout){sizeof *tags, 0, layout.type}, (char *)tags, count);
    char **sources = (char **)tags; /* each is written behind the tags that are still to be read */
    for (size_t i = 0; i < count; i++)
        memmove(&sources[i], &tags[i].element, sizeof *sources);
    if (status == 0)
        status = sort_permute(array, sources, count, layout.size, (char *)(sources + count));
    free(tags);
    return status;
}

int weir_sort_by_key(void *base, size_t count, size_t size, size_t offset, weir_key_type type)
{
    struct key_layout layout = {size, offset, type};
    bool has_key =
        (unsigned)type <= WEIR_KEY_DOUBLE && offset <= size && key_width(type) <= size - offset;
    int status = has_key ? sort_prepare(base, count, size) : -EINVAL;
    if (status || count < 2)
        return status;
    return (size > SORT_LARGEST_DIRECT ? sort_through_tags : sort_keyed)(layout, base, count);
}
