/* main.c: measures each shape on each size of machine, prints a table, and holds it to the budgets.
 * tools/scale describes the options. */
#include "scale/scale.h"

#include "scale/budgets.h"

#include <getopt.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { BAD_USAGE = 2, MOST_RUNS = 99, RUNS_ON_SMALLEST = 5, RUN_STAGGER = 13 };

struct prices prices = {.transfer = 50,
                        .wake = 1000,
                        .wake_latency = 5000,
                        .barrier = 2000,
                        .interrupt = 1000,
                        .context_switch = 1500,
                        .pin = 2000,
                        .start = 15000,
                        .store_buffer = 100};
struct traffic traffic;

static int checks, profiles;
static int64_t only_cpus, runs;

static struct {
    const struct shape *shape;
    int cpus;
    struct figures *figures; /* shared with the process that measures */
} job;

void fail(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    (void)fputs("tools/scale: ", stderr);
    (void)vfprintf(stderr, format, arguments);
    (void)fputc('\n', stderr);
    va_end(arguments);
    _exit(BAD_USAGE);
}

static void run_job(void)
{
    measure(job.shape, job.cpus, job.figures);
    if (profiles)
        host_print_profile();
    (void)fflush(stdout);
    _exit(0);
}

/* Each run gets a process of its own, so that no figure depends on what ran before. A run's wakes
 * arrive a few nanoseconds later than those of the run before, which is enough to change every
 * race. */
static struct figures run_once(const struct shape *shape, int cpus, int run)
{
    job.shape = shape;
    job.cpus = cpus;
    (void)fflush(stdout);
    pid_t child = fork();
    if (child == 0) {
        prices.wake_latency += (weir_time)run * RUN_STAGGER;
        host_boot(cpus, run_job);
    }
    int status;
    if (child < 0 || waitpid(child, &status, 0) != child || status != 0)
        fail("%s did not finish on %d CPUs", shape->name, cpus);
    return *job.figures;
}

static int compare_speedups(const void *left, const void *right)
{
    const struct figures *a = left, *b = right;
    return (a->speedup > b->speedup) - (a->speedup < b->speedup);
}

/* The figures of the median run. Only the smallest machine is cheap enough to repeat unasked. */
static const struct figures *take_figures(const struct shape *shape, int cpus)
{
    static struct figures taken[MOST_RUNS];
    bool repeats = cpus <= machine_sizes[0] && !profiles;
    int count = runs ? (int)runs : repeats ? RUNS_ON_SMALLEST : 1;
    for (int run = 0; run < count; run++)
        taken[run] = run_once(shape, cpus, run);
    qsort(taken, (size_t)count, sizeof *taken, compare_speedups);
    return &taken[count / 2];
}

static bool meets(const char *name, double figure, double least)
{
    if (figure < least)
        printf("  MISSED: the budget for %s is %g\n", name, least);
    return figure >= least;
}

static bool meets_budget(const struct shape *shape, int size, const struct figures *figures)
{
    for (size_t i = 0; i < sizeof budgets / sizeof *budgets; i++) {
        if (strcmp(budgets[i].shape, shape->name) == 0)
            return meets("speed-up", figures->speedup, budgets[i].speedups[size]) &&
                   meets("kept", figures->kept_percent, budgets[i].kept_percent);
    }
    fail("%s has no budget", shape->name);
}

/* Returns how many rows missed their budgets. */
static int report(const struct shape *shape)
{
    int misses = 0;
    /* On the largest machine a graph takes the model too long for every run. */
    int sizes = only_cpus ? 1 : MACHINE_SIZES - (shape->build != NULL);
    for (int size = 0; size < sizes; size++) {
        int cpus = only_cpus ? (int)only_cpus : machine_sizes[size];
        const struct figures *figures = take_figures(shape, cpus);
        printf("%-12s %4d %8.2f %6.1f %5.0f %8.1f us %4.0f%% %9.0f %6.1f %8.1f %8.1f\n",
               shape->name, cpus, figures->speedup, figures->first_speedup, figures->cpus_used,
               figures->last_start / 1e3, figures->kept_percent, figures->transfers, figures->wakes,
               figures->barriers, figures->switches);
        if (figures->allowed_speedup > 0)
            printf("  %.0f%% of the %.1f that its critical path allows\n",
                   100 * figures->speedup / figures->allowed_speedup, figures->allowed_speedup);
        misses += checks && !meets_budget(shape, size, figures);
    }
    return misses;
}

static int64_t parse_number(const char *name, const char *text, int64_t least, int64_t most)
{
    char *end;
    long long number = strtoll(text, &end, 10);
    if (end == text || *end || number < least || number > most)
        fail("--%s must be a whole number from %lld to %lld, not '%s'", name, (long long)least,
             (long long)most, text);
    return number;
}

/* As measured on a virtual machine, whose host takes part in every wake and interrupt. */
static void use_virtual_prices(void)
{
    prices.wake = 7000;
    prices.wake_latency = 20000;
    prices.barrier = 8600;
    prices.start = 21000;
}

static void parse_options(int count, char **arguments)
{
    weir_time *const settings[] = {&prices.transfer,  &prices.wake,           &prices.wake_latency,
                                   &prices.interrupt, &prices.context_switch, &prices.pin,
                                   &prices.start,     &prices.store_buffer,   &prices.barrier};
    const struct option options[] = {{"transfer", required_argument, NULL, 'p'},
                                     {"wake", required_argument, NULL, 'p'},
                                     {"wake-latency", required_argument, NULL, 'p'},
                                     {"interrupt", required_argument, NULL, 'p'},
                                     {"switch", required_argument, NULL, 'p'},
                                     {"pin", required_argument, NULL, 'p'},
                                     {"start", required_argument, NULL, 'p'},
                                     {"store-buffer", required_argument, NULL, 'p'},
                                     {"barrier", required_argument, NULL, 'p'},
                                     {"virtual", no_argument, NULL, 'v'},
                                     {"runs", required_argument, NULL, 'r'},
                                     {"cpus", required_argument, NULL, 'c'},
                                     {"check", no_argument, &checks, 1},
                                     {"profile", no_argument, &profiles, 1},
                                     {0}};
    for (int kind, index; (kind = getopt_long(count, arguments, "", options, &index)) != -1;) {
        if (kind == 'p')
            *settings[index] = parse_number(options[index].name, optarg, 0, WEIR_MS(1));
        else if (kind == 'v')
            use_virtual_prices();
        else if (kind == 'r')
            runs = parse_number("runs", optarg, 1, MOST_RUNS);
        else if (kind == 'c')
            only_cpus = parse_number("cpus", optarg, 1, MOST_CPUS);
        else if (kind != 0)
            fail("see tools/scale --help");
    }
    if (checks && only_cpus)
        fail("--check has budgets only for its own numbers of CPUs, so leave out --cpus");
}

static const struct shape *find_shape(const char *name)
{
    for (const struct shape *shape = shapes; shape->name; shape++) {
        if (strcmp(shape->name, name) == 0)
            return shape;
    }
    fail("there is no shape '%s'; docs/scaling.md lists them", name);
}

int main(int count, char **arguments)
{
    parse_options(count, arguments);
    for (int i = optind; i < count; i++)
        (void)find_shape(arguments[i]);
    job.figures =
        mmap(NULL, sizeof *job.figures, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (job.figures == MAP_FAILED)
        fail("the system has no memory for the figures");

    printf(
        "%-12s CPUs speed-up  first  used  last start  kept transfers  wakes barriers switches\n",
        host_label);
    int misses = 0;
    for (int i = optind; i < count; i++)
        misses += report(find_shape(arguments[i]));
    for (const struct shape *shape = shapes; optind == count && shape->name; shape++)
        misses += checks && shape->is_long ? 0 : report(shape);
    return misses > 0;
}
