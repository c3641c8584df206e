/* shares.c: deals every CPU of a topology to exactly one worker.
 *
 * Workers take a core each, fastest kind first, and only then the cores' other threads. Within a
 * kind they are divided from the widest level down, so a share is part of one package, node or
 * cache, or is a number of whole ones: it never straddles two. */
#include "hardware/shares.h"

#include "platform/compiler.h"

/* Adjacent CPUs, and the consecutive workers that they go to: never more workers than CPUs. */
struct shares_lot {
    const struct topology_cpu *cpus;
    int count;
    int first_worker;
    int workers;
};

/* The fewest and the most workers that some CPUs of a lot may get. */
struct shares_bounds {
    int fewest;
    int most;
};

static int shares_smaller(int one, int other)
{
    return one < other ? one : other;
}

/* The next part of a lot, from its CPU `at`. Below the last level, each CPU is a part. */
static int shares_part(struct shares_lot lot, int at, int level)
{
    return level == TOPOLOGY_LEVELS ? 1 : topology_run(lot.cpus + at, lot.count - at, level);
}

static int shares_parts(struct shares_lot lot, int level)
{
    return level == TOPOLOGY_LEVELS ? lot.count : topology_runs(lot.cpus, lot.count, level);
}

/* Counted part by part, so that the sums hold even if hwloc puts a cache inside a core. */
static int shares_cores(struct shares_lot lot, int level)
{
    int cores = 0;

    for (int at = 0, count; at < lot.count; at += count) {
        count = shares_part(lot, at, level);
        cores += topology_runs(lot.cpus + at, count, TOPOLOGY_CORE);
    }
    return cores;
}

static struct shares_bounds shares_bounds_of(const struct topology_cpu *cpus, int count,
                                             bool split_cores)
{
    int cores = topology_runs(cpus, count, TOPOLOGY_CORE);

    return split_cores ? (struct shares_bounds){cores, count} : (struct shares_bounds){1, cores};
}

static COLD void shares_divide(struct shares_lot lot, int16_t *owners);

/* There are parts enough: each worker takes some adjacent ones, whole. */
static void shares_give_parts(struct shares_lot lot, int level, int parts, int16_t *owners)
{
    for (int part = 0, at = 0; part < parts; part++) {
        for (int end = at + shares_part(lot, at, level); at < end; at++)
            owners[lot.cpus[at].number] = (int16_t)(lot.first_worker + part * lot.workers / parts);
    }
}

/* There are too few parts: each gets its fewest workers, and the rest go by the room left. */
static void shares_spread_workers(struct shares_lot lot, int level, int parts, int16_t *owners)
{
    int cores = shares_cores(lot, level);
    bool split_cores = lot.workers > cores;
    int unplaced = lot.workers - (split_cores ? cores : parts);
    int room = split_cores ? lot.count - cores : cores - parts;
    struct shares_lot part = {.first_worker = lot.first_worker};

    for (int at = 0; at < lot.count; at += part.count, part.first_worker += part.workers) {
        part.cpus = lot.cpus + at;
        part.count = shares_part(lot, at, level);

        struct shares_bounds bounds = shares_bounds_of(part.cpus, part.count, split_cores);
        int own_room = bounds.most - bounds.fewest;
        int extra = room > 0 ? (unplaced * own_room + room / 2) / room : 0;
        unplaced -= extra;
        room -= own_room;

        part.workers = bounds.fewest + extra;
        shares_divide(part, owners);
    }
}

/* The level that cuts a lot into the fewest parts. No order of levels holds on every machine: a
 * package may hold NUMA nodes, or a node packages. */
static int shares_widest_level(struct shares_lot lot)
{
    int widest = TOPOLOGY_LEVELS;

    for (int level = TOPOLOGY_CORE; level >= 0; level--) {
        int parts = shares_parts(lot, level);
        if (parts > 1 && parts <= shares_parts(lot, widest))
            widest = level;
    }
    return widest;
}

static void shares_divide(struct shares_lot lot, int16_t *owners)
{
    int level = shares_widest_level(lot);
    int parts = shares_parts(lot, level);

    if (lot.workers <= parts)
        shares_give_parts(lot, level, parts, owners);
    else
        shares_spread_workers(lot, level, parts, owners);
}

COLD void shares_deal(const struct topology *topology, int workers, int16_t *owners)
{
    int all_cores = topology_runs(topology->cpus, topology->count, TOPOLOGY_CORE);
    int on_cores = shares_smaller(workers, all_cores);
    int on_threads = workers - on_cores;
    int placed = 0;
    struct shares_lot lot = {0};

    for (int at = 0; at < topology->count; at += lot.count) {
        lot.cpus = topology->cpus + at;
        lot.count = topology_kind_run(lot.cpus, topology->count - at);

        int cores = topology_runs(lot.cpus, lot.count, TOPOLOGY_CORE);
        int first = shares_smaller(on_cores, cores);
        int second = shares_smaller(on_threads, lot.count - first);
        on_cores -= first;
        on_threads -= second;
        placed += first + second;

        /* Extra cores also go to workers that have a faster one, so that the kernel has somewhere
         * to put them when other processes hold the fast cores. */
        lot.workers = second > 0 ? first + second : shares_smaller(placed, cores);
        lot.first_worker = placed - lot.workers;
        shares_divide(lot, owners);
    }
}
