/* blockers.c: links each waiting entry of a census to one that it waits for, and finds cycles. */
#include "inspect/blockers.h"

#include <stdlib.h>

/* Says that a wait for this object, for this reason, depends on this entry. */
struct duty {
    enum wait_reason reason;
    const void *object;
    struct entry *entry;
};

struct duties {
    struct duty *items;
    size_t count;
};

static int compare_objects(const struct duty *a, const struct duty *b)
{
    uintptr_t left = (uintptr_t)a->object, right = (uintptr_t)b->object;
    return a->reason != b->reason ? (int)a->reason - (int)b->reason
                                  : (left > right) - (left < right);
}

/* Those that wait without a timeout come first, since only they can close a cycle. */
static bool entry_waits_for_ever(const struct entry *entry)
{
    if (entry->state == ENTRY_HELD)
        return true;
    return entry->state == ENTRY_SUSPENDED && !wait_has_trait(entry->reason, WAIT_ENDS_BY_ITSELF) &&
           entry->deadline == WEIR_FOREVER;
}

static int compare_duties(const void *left, const void *right)
{
    const struct duty *a = left, *b = right;
    int order = compare_objects(a, b);
    order = order ? order : entry_waits_for_ever(b->entry) - entry_waits_for_ever(a->entry);
    return order ? order : (a->entry > b->entry) - (a->entry < b->entry);
}

static void duties_add(struct duties *duties, enum wait_reason reason, const void *object,
                       struct entry *entry)
{
    if (object)
        duties->items[duties->count++] = (struct duty){reason, object, entry};
}

static void duties_add_all_of(struct duties *duties, struct entry *entry)
{
    duties_add(duties, WAIT_TASK, entry->task, entry);
    duties_add(duties, WAIT_GROUP, entry->group, entry);
    duties_add(duties, WAIT_FORK, entry->origin, entry);
    for (unsigned index = 0; index < entry->held_count; index++) {
        const void *held = entry->held[index], *mutex = holding_as_mutex(held);
        duties_add(duties, mutex ? WAIT_MUTEX : WAIT_SEMAPHORE, mutex ? mutex : held, entry);
    }
}

/* The number of duties that sort before the key, and with `past`, those equal to it too. */
static size_t duties_rank(const struct duties *duties, const struct duty *key, bool past)
{
    size_t low = 0, high = duties->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (compare_objects(&duties->items[middle], key) < (int)past)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void entry_find_blocker(struct entry *entry, const struct duties *duties)
{
    struct duty key = {entry->reason, entry->reason == WAIT_FORK ? entry->task : entry->object,
                       NULL};
    if (entry->state == ENTRY_HELD)
        key.object = entry->node;
    size_t first = duties_rank(duties, &key, false);
    entry->blocker_count = duties_rank(duties, &key, true) - first;
    if (entry->blocker_count > 0)
        entry->blocker = duties->items[first].entry;
}

/* A semaphore with several holders may be released by any of them. */
static struct entry *entry_stuck_behind(const struct entry *entry)
{
    bool has_choice = entry->reason == WAIT_SEMAPHORE && entry->blocker_count > 1;
    return entry_waits_for_ever(entry) && !has_choice ? entry->blocker : NULL;
}

static void census_find_cycles(struct census *census)
{
    for (size_t visit = 1; visit <= census->count; visit++) {
        struct entry *entry = &census->entries[visit - 1];
        for (; entry && !entry->visit; entry = entry_stuck_behind(entry))
            entry->visit = visit;
        if (entry && entry->visit == visit)
            entry->starts_cycle = true;
    }
}

int census_link(struct census *census)
{
    enum { MOST_DUTIES_EACH = 2 + HOLDINGS_MOST };
    if (census->count == 0)
        return 0;
    size_t most_duties = census->count * MOST_DUTIES_EACH + census->dependency_count;
    struct duties duties = {malloc(most_duties * sizeof *duties.items), 0};
    if (!duties.items)
        return -ENOMEM;
    for (size_t index = 0; index < census->count; index++)
        duties_add_all_of(&duties, &census->entries[index]);
    for (size_t index = 0; index < census->dependency_count; index++) {
        const struct dependency *dependency = &census->dependencies[index];
        /* Two tasks that share several addresses have an edge for each, and these come together. */
        if (index == 0 || dependency[-1].successor != dependency->successor ||
            dependency[-1].predecessor != dependency->predecessor)
            duties_add(&duties, WAIT_TASK, dependency->successor,
                       &census->entries[dependency->predecessor]);
    }
    qsort(duties.items, duties.count, sizeof *duties.items, compare_duties);
    for (size_t index = 0; index < census->count; index++) {
        enum entry_state state = census->entries[index].state;
        if (state == ENTRY_SUSPENDED || state == ENTRY_HELD)
            entry_find_blocker(&census->entries[index], &duties);
    }
    free(duties.items);
    census_find_cycles(census);
    return 0;
}
