/* use_table.c: turns uses of addresses into edges. */
#include "pending/use_table.h"

#include <string.h>

struct use_entry {
    const void *address;      /* NULL if the entry is free */
    struct task_node *writer; /* in a graph's table, each of these is a lasting user */
    /* Each lies in its reader's node, and points at that. The next writer turns it into the edge
     * from the reader to itself. */
    struct edge *readers;
    size_t reader_count;
};

static ALWAYS_INLINE size_t use_table_start(const struct use_table *table, const void *address)
{
    /* The high bits of the product depend on every bit of the address. */
    uint64_t hash = (uint64_t)(uintptr_t)address * UINT64_C(0x9E3779B97F4A7C15);
    return (size_t)(hash >> (64 - __builtin_ctzll(table->capacity)));
}

static ALWAYS_INLINE struct use_entry *use_table_entry(const struct use_table *table, size_t index)
{
    return &table->entries[index & (table->capacity - 1)];
}

/* The entry for the address, or the free one where it belongs. */
static ALWAYS_INLINE struct use_entry *use_table_probe(const struct use_table *table,
                                                       const void *address)
{
    size_t index = use_table_start(table, address);
    while (table->entries[index].address && table->entries[index].address != address)
        index = (index + 1) & (table->capacity - 1);
    return &table->entries[index];
}

static void use_table_drop(struct task_node *node)
{
    if (--node->table_entries == 0)
        node_release(node);
}

/* ---- Sweeping ---- */

/* One failed reader is enough to doom the next writer. Returns how many readers are left. */
static size_t use_entry_sweep(struct use_entry *entry, bool keeps_failures)
{
    enum node_outcome outcome = entry->writer ? node_outcome(entry->writer) : NODE_UNFINISHED;
    if (outcome == NODE_SUCCEEDED || (outcome == NODE_FAILED && !keeps_failures)) {
        use_table_drop(entry->writer);
        entry->writer = NULL;
    }
    /* No reader can have run yet, so there is no need to visit them. */
    if (entry->writer && outcome == NODE_UNFINISHED && keeps_failures)
        return entry->reader_count;
    size_t left = 0;
    for (struct edge **place = &entry->readers, *reader; (reader = *place);) {
        outcome = node_outcome(reader->node);
        if (outcome == NODE_UNFINISHED || (outcome == NODE_FAILED && keeps_failures)) {
            keeps_failures &= outcome == NODE_UNFINISHED;
            place = &reader->next;
            left++;
        } else {
            *place = reader->next;
            use_table_drop(reader->node);
        }
    }
    return entry->reader_count = left;
}

/* For a sweep that has reached the index. A reader's node is found through its edge, so that is
 * fetched sooner. */
static ALWAYS_INLINE void use_table_prefetch_users(const struct use_table *table, size_t index)
{
    const struct use_entry *later = use_table_entry(table, index + BLOCK_PREFETCH_DISTANCE);
    PREFETCH(use_table_entry(table, index + (size_t)3 * BLOCK_PREFETCH_DISTANCE)->readers);
    PREFETCH(later->writer);
    if (later->readers) {
        PREFETCH(later->readers->node);
        PREFETCH(later->readers->next);
    }
}

/* It starts at a free entry, so each that it takes out and puts back can only move to a place that
 * it has already passed. */
static void use_table_sweep(struct use_table *table, bool keeps_failures)
{
    size_t start = 0;
    while (table->entries[start].address)
        start++;
    table->addresses = table->readers = 0;
    for (size_t step = 1; step < table->capacity; step++) {
        struct use_entry *place = use_table_entry(table, start + step);
        use_table_prefetch_users(table, start + step);
        if (!place->address)
            continue;
        struct use_entry entry = *place;
        *place = (struct use_entry){0};
        table->readers += use_entry_sweep(&entry, keeps_failures);
        if (entry.writer || entry.readers) {
            *use_table_probe(table, entry.address) = entry;
            table->addresses++;
        }
    }
}

static void use_entries_free(struct use_entry *entries, size_t capacity)
{
    if (entries)
        block_free_in_class(entries, block_class_for(capacity * sizeof *entries));
}

/* If memory is short, the table stays as it is. */
static void use_table_resize(struct use_table *table, size_t capacity)
{
    struct use_entry *old = table->entries;
    size_t old_capacity = table->capacity;
    struct use_entry *fresh = block_allocate_sized(capacity * sizeof *fresh);
    if (!fresh)
        return;
    table->entries = memset(fresh, 0, capacity * sizeof *fresh);
    table->capacity = capacity;
    for (size_t index = 0; old && index < old_capacity; index++) {
        if (old[index].address)
            *use_table_probe(table, old[index].address) = old[index];
    }
    use_entries_free(old, old_capacity);
}

static bool use_table_has_room(const struct use_table *table, size_t count)
{
    return 2 * (table->addresses + count) <= table->capacity;
}

static size_t use_table_wanted_capacity(const struct use_table *table, size_t count)
{
    size_t wanted = 1;
    while (wanted < 4 * MAXIMUM(table->addresses + count, (size_t)STREAM_LENGTH))
        wanted *= 2;
    return wanted;
}

/* Leaves the table at most a quarter full, so that the submits before the next sweep pay for it. */
static NOINLINE bool use_table_make_room(struct use_table *table, size_t count)
{
    if (table->entries)
        use_table_sweep(table, FAULT_POINT(keep_failures, true));
    size_t wanted = use_table_wanted_capacity(table, count);
    if (wanted > table->capacity || wanted < table->capacity / 16)
        use_table_resize(table, wanted);
    table->most_readers = 2 * table->readers + table->capacity;
    return use_table_has_room(table, count);
}

void use_table_discard(struct use_table *table)
{
    use_entries_free(table->entries, table->capacity);
    table->entries = NULL;
    table->capacity = 0;
}

void use_table_forget_ended(struct use_table *table)
{
    lock_acquire(&table->lock);
    if (table->entries)
        use_table_sweep(table, false);
    if (table->addresses == 0)
        use_table_discard(table);
    lock_release(&table->lock);
}

/* ---- The rule, for tasks and for graphs ---- */

/* One user that is being added: a task has a linking, and a graph's node has a function. */
struct use_adder {
    struct task_node *user;
    struct edge **unused_edges;
    struct linking *linking;
    void (*follow)(void *arg, uint32_t earlier);
    void *arg;
};

/* Returns whether the earlier user has taken the edge. */
static ALWAYS_INLINE bool use_adder_follow(struct use_adder adder, struct task_node *earlier,
                                           struct edge *edge)
{
    if (adder.linking)
        return linking_follow_node(adder.linking, earlier, edge);
    adder.follow(adder.arg, ((struct lasting_user *)(void *)earlier)->number);
    return false;
}

static ALWAYS_INLINE void use_entry_follow_writer(struct use_entry *entry, struct use_adder adder)
{
    if (entry->writer)
        *adder.unused_edges += use_adder_follow(adder, entry->writer, *adder.unused_edges);
}

static ALWAYS_INLINE void use_table_add_reader(struct use_table *table, struct use_entry *entry,
                                               struct use_adder adder)
{
    FAULT_POINT(follow_writer, use_entry_follow_writer(entry, adder));
    struct edge *reader = (*adder.unused_edges)++;
    *reader = (struct edge){entry->readers, adder.user};
    entry->readers = reader;
    entry->reader_count++;
    table->readers++;
}

/* The readers already follow the last writer, so following them is enough. */
static ALWAYS_INLINE void use_table_add_writer(struct use_table *table, struct use_entry *entry,
                                               struct use_adder adder)
{
    if (!entry->readers)
        use_entry_follow_writer(entry, adder);
    if (entry->writer && adder.linking)
        use_table_drop(entry->writer);
    for (struct edge *reader = entry->readers, *next; reader; reader = next) {
        struct task_node *predecessor = reader->node;
        next = reader->next;
        if (FAULT_POINT(follow_reader, predecessor != adder.user))
            (void)use_adder_follow(adder, predecessor, reader);
        if (adder.linking)
            use_table_drop(predecessor);
    }
    entry->writer = adder.user;
    entry->readers = NULL;
    table->readers -= entry->reader_count;
    entry->reader_count = 0;
}

static ALWAYS_INLINE void use_table_add_uses(struct use_table *table, const weir_use *uses,
                                             int count, struct use_adder adder)
{
    for (const weir_use *use = uses; use < uses + count; use++) {
        struct use_entry *entry = use_table_probe(table, use->address);
        table->addresses += !entry->address;
        entry->address = use->address;
        /* A user may name an address twice, and must not follow itself. */
        if (entry->writer == adder.user)
            continue;
        if (adder.linking)
            adder.user->table_entries++;
        if (use->writes)
            use_table_add_writer(table, entry, adder);
        else
            use_table_add_reader(table, entry, adder);
    }
}

/* ---- Adding a graph's node ---- */

bool use_table_reserve(struct use_table *table, int count)
{
    if (!use_table_has_room(table, (size_t)count))
        use_table_resize(table, use_table_wanted_capacity(table, (size_t)count));
    return use_table_has_room(table, (size_t)count);
}

void use_table_add_lasting(struct use_table *table, struct lasting_user *user, const weir_use *uses,
                           int count, void (*follow)(void *arg, uint32_t earlier), void *arg)
{
    struct edge *unused_edges = user->reads;
    use_table_add_uses(table, uses, count,
                       (struct use_adder){(void *)user, &unused_edges, NULL, follow, arg});
}

/* ---- Adding a task ---- */

int use_table_add(struct use_table *table, struct linking *linking, const weir_use *uses, int count)
{
    struct task_node *node = linking->node;
    lock_acquire_lightly(&table->lock);
    bool is_crowded =
        !use_table_has_room(table, (size_t)count) || table->readers > table->most_readers;
    if (UNLIKELY(is_crowded) && !use_table_make_room(table, (size_t)count)) {
        lock_release(&table->lock);
        return -ENOMEM;
    }
    /* Each entry and its writer may miss the cache, so all are begun together. */
    for (const weir_use *use = uses; use < uses + count; use++)
        PREFETCH(table->entries[use_table_start(table, use->address)].writer);
    atomic_set(&node->references, 2, RELAXED);
    use_table_add_uses(table, uses, count,
                       (struct use_adder){node, &linking->unused_edges, .linking = linking});
    lock_release_lightly(&table->lock);
    return 0;
}

static bool use_entry_allows(const struct use_entry *entry, bool writes)
{
    bool allows = !entry->writer || node_outcome(entry->writer) == NODE_SUCCEEDED;
    for (struct edge *reader = entry->readers; allows && writes && reader; reader = reader->next)
        allows = node_outcome(reader->node) == NODE_SUCCEEDED;
    return allows;
}

bool use_table_allows(struct use_table *table, const weir_use *uses, int count)
{
    bool allows = true;
    lock_acquire(&table->lock);
    for (int index = 0; allows && table->entries && index < count; index++)
        allows = use_entry_allows(use_table_probe(table, uses[index].address), uses[index].writes);
    lock_release(&table->lock);
    return allows;
}
