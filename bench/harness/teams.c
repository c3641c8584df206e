/* teams.c: what starting a team and passing a barrier cost, by the method of EPCC's syncbench.
 * Each member runs a delay of 0.1 us in each repetition. The figure is the time of a repetition,
 * less that of the delay on one thread. */
#include "measure.h"

#include <math.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <stdlib.h>

enum {
    DELAY_NANOSECONDS = 100,
    /* Few enough that a batch ends soon even if each one costs a time slice, as beside a busy
     * process it can. Enough that starting the team adds next to nothing to a barrier. */
    REPETITIONS = 200,
    REFERENCE_REPETITIONS = 10000,
    CHECKED_BARRIERS = 20,
    TEST_NANOSECONDS = 200000000,
};

static struct member {
    alignas(128) _Atomic int64_t delays; /* only its own member writes it */
} * members;

static team_fn *run_team;
static void (*pass_barrier)(void);
static int team_size, delay_steps;

static int64_t delays_of(int rank)
{
    return atomic_load_explicit(&members[rank].delays, memory_order_relaxed);
}

__attribute__((noinline)) static void delay(int rank, int size)
{
    VERIFY(size == team_size); /* a smaller team would be a cheaper one */
    uint64_t state = 0;
    for (int i = 0; i < delay_steps; i++) {
        state = next_random(state);
        __asm__ volatile("" : "+r"(state)); /* keeps every step */
    }
    atomic_store_explicit(&members[rank].delays, delays_of(rank) + 1, memory_order_relaxed);
}

/* The least of three tries, so that being preempted does not lengthen it. */
static double reference_time(void)
{
    double least = INFINITY;
    for (int attempt = 0; attempt < 3; attempt++) {
        double start = wall_time();
        for (int i = 0; i < REFERENCE_REPETITIONS; i++)
            delay(0, team_size);
        least = fmin(least, (wall_time() - start) / REFERENCE_REPETITIONS);
    }
    members[0].delays = 0;
    return least;
}

/* Returns how long the delay then takes. */
static double calibrate_delay(void)
{
    for (delay_steps = 32;; delay_steps += delay_steps / 8) {
        double taken = reference_time();
        if (taken >= DELAY_NANOSECONDS)
            return taken;
    }
}

static void start_teams(void)
{
    for (int i = 0; i < REPETITIONS; i++)
        run_team(delay);
}

static void delay_between_barriers(int rank, int size)
{
    for (int i = 0; i < REPETITIONS; i++) {
        delay(rank, size);
        pass_barrier();
    }
}

static void pass_barriers(void)
{
    run_team(delay_between_barriers);
}

/* Untimed: no member gets past a barrier before all have reached it. */
static void check_barriers(int rank, int size)
{
    for (int i = 1; i <= CHECKED_BARRIERS; i++) {
        delay(rank, size);
        pass_barrier();
        for (int other = 0; other < size; other++)
            VERIFY(delays_of(other) >= i);
    }
}

static void measure_overhead(void (*repeat)(void), const char *unit)
{
    members = allocate((size_t)team_size, sizeof *members);
    double reference = calibrate_delay();
    run_team(check_barriers);
    int64_t repetitions = 0;
    double start = wall_time(), elapsed;
    do {
        repeat();
        repetitions += REPETITIONS;
        elapsed = wall_time() - start;
    } while (elapsed < (double)scaled(TEST_NANOSECONDS));
    for (int rank = 0; rank < team_size; rank++)
        VERIFY(delays_of(rank) == CHECKED_BARRIERS + repetitions);
    report("time", fmax(0, elapsed / (double)repetitions - reference), unit);
    report_work(repetitions);
    free(members);
}

void offer_teams(int size, team_fn *team, void (*barrier)(void))
{
    team_size = size;
    run_team = team;
    pass_barrier = barrier;
    if (chosen("team"))
        measure_overhead(start_teams, "ns/team");
    if (chosen("barrier"))
        measure_overhead(pass_barriers, "ns/barrier");
}

enum { CROWD_THREADS = 8, CROWD_TEAMS = 20, CROWD_STEPS = 200, CROWD_STEP_WORK = 5040 };

static _Atomic int64_t crowd_work;

static void step_in_crowd(int rank, int size)
{
    int work = CROWD_STEP_WORK * (rank + 1) / size - CROWD_STEP_WORK * rank / size;
    for (int step = 0; step < CROWD_STEPS; step++) {
        compute_steps(work);
        pass_barrier();
    }
    crowd_work += work;
}

static void *run_teams_in_crowd(void *unused)
{
    for (int64_t left = scaled(CROWD_TEAMS); left > 0; left--)
        run_team(step_in_crowd);
    return unused;
}

void offer_team_crowd(team_fn *team, void (*barrier)(void))
{
    if (!chosen("team_crowd"))
        return;
    run_team = team;
    pass_barrier = barrier;
    int64_t teams = CROWD_THREADS * scaled(CROWD_TEAMS);
    double start = wall_time();
    on_threads(CROWD_THREADS, run_teams_in_crowd);
    report("time", (wall_time() - start) / (double)(teams * CROWD_STEPS) / 1e3, "us/step");
    VERIFY(crowd_work == teams * CROWD_STEP_WORK);
    report_work(teams * CROWD_STEPS);
}
