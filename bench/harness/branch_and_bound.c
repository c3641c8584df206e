/* branch_and_bound.c: the shortest tour of some cities, with a task for each path that may still
 * beat the best so far. The order in which a runtime takes its tasks decides how many there are. */
#include "measure.h"
#include "worklists.h"

#include <math.h>
#include <stdlib.h>

/* No tour in a square of this side is as long as NO_TOUR. */
enum { CITIES = 15, LEAST_CITIES = 4, MOST_CITIES = 16, SIDE = 180, NO_TOUR = 4095 };

/* It starts at city 0, and is small enough to be a task's argument. */
union path {
    struct {
        unsigned visited : 16, last : 4, length : 12;
    };
    void *item;
};

static struct worklist worklist;
static unsigned cities, distances[MOST_CITIES][MOST_CITIES], nearest[MOST_CITIES];
static struct task_counter best;

static void place_cities(void)
{
    double x[MOST_CITIES], y[MOST_CITIES];
    uint64_t state = 1;
    for (unsigned city = 0; city < cities; city++) {
        state = next_random(state);
        x[city] = (double)((state >> 32) % SIDE);
        y[city] = (double)((state >> 48) % SIDE);
    }
    for (unsigned from = 0; from < cities; from++) {
        nearest[from] = NO_TOUR;
        for (unsigned to = 0; to < cities; to++) {
            distances[from][to] = (unsigned)hypot(x[from] - x[to], y[from] - y[to]);
            if (to != from && distances[from][to] < nearest[from])
                nearest[from] = distances[from][to];
        }
    }
}

static void note_tour(int64_t length)
{
    int64_t known = __atomic_load_n(&best.value, __ATOMIC_RELAXED);
    while (length < known && !__atomic_compare_exchange_n(&best.value, &known, length, true,
                                                          __ATOMIC_RELAXED, __ATOMIC_RELAXED))
        continue;
}

/* Each city that a path has yet to visit must also be left, at best for its nearest. */
static unsigned least_remainder(unsigned visited)
{
    unsigned sum = 0;
    for (unsigned city = 0; city < cities; city++)
        sum += visited >> city & 1 ? 0 : nearest[city];
    return sum;
}

static int extend(void *item)
{
    union path path = {.item = item};
    if (path.visited == (1U << cities) - 1) {
        note_tour(path.length + distances[path.last][0]);
        return 0;
    }
    unsigned remainder = least_remainder(path.visited);
    for (unsigned city = 0; city < cities; city++) {
        unsigned length = path.length + distances[path.last][city];
        if (path.visited >> city & 1 ||
            length + remainder >= __atomic_load_n(&best.value, __ATOMIC_RELAXED))
            continue;
        union path longer = path;
        longer.visited |= (1U << city) & 0xffff;
        longer.last = city & 0xf;
        longer.length = length & 0xfff;
        worklist.add(extend, longer.item);
    }
    return 0;
}

/* Held and Karp's method. `known` has the shortest way home from each city and set, or 0. */
static unsigned shortest_way_home(uint16_t *known, unsigned visited, unsigned last)
{
    if (visited == (1U << cities) - 1)
        return distances[last][0];
    uint16_t *shortest = &known[visited / 2 * cities + last];
    if (*shortest)
        return *shortest;
    *shortest = NO_TOUR;
    for (unsigned city = 0; city < cities; city++) {
        if (visited >> city & 1)
            continue;
        unsigned way = distances[last][city] + shortest_way_home(known, visited | 1U << city, city);
        *shortest = way < *shortest ? (uint16_t)way : *shortest;
    }
    return *shortest;
}

void offer_branch_and_bound(const struct worklist *runtime)
{
    if (!chosen("branch_and_bound"))
        return;
    worklist = *runtime;
    cities = (unsigned)fmin(MOST_CITIES, fmax(LEAST_CITIES, CITIES + scale_steps(3)));
    place_cities();
    best.value = NO_TOUR;
    union path first = {.item = NULL};
    first.visited = 1;
    double start = wall_time();
    worklist.run(extend, first.item);
    report("time", (wall_time() - start) / 1e6, "ms");
    report_work(1);

    uint16_t *known = allocate(cities << (cities - 1), sizeof *known);
    VERIFY(best.value == shortest_way_home(known, 1, 0));
    free(known);
}
