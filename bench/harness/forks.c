/* forks.c: the workloads that are almost all forks: fib, nqueens and skynet. */
#include "alignments.h"
#include "kernels.h"
#include "measure.h"

#include <math.h>

static int64_t fibonacci(int n)
{
    int64_t current = 0, next = 1;
    for (int i = 0; i < n; i++) {
        next += current;
        current = next - current;
    }
    return current;
}

/* The calls that have children. */
static int64_t forks_in_fib(int n)
{
    return fibonacci(n + 1) - 1;
}

/* Runs it twice, and returns the nanoseconds for each fork of the second run. */
static double time_fib(fib_fn *fib, int n)
{
    VERIFY(fib(n) == fibonacci(n)); /* a CPU that was idle starts slowly */
    double start = wall_time();
    int64_t result = fib(n);
    double elapsed = wall_time() - start;
    VERIFY(result == fibonacci(n));
    return elapsed / (double)forks_in_fib(n);
}

void offer_fib(fib_fn *fib)
{
    if (!chosen("fib"))
        return;
    int n = (int)fmax(2, 35 + scale_steps(1.618));
    report("time", time_fib(fib, n), "ns/fork");
    report_work(2 * forks_in_fib(n));
}

void offer_fib_aligned(fib_fn *const copies[ALIGNMENTS])
{
    if (!chosen("fib_aligned"))
        return;
    int n = (int)fmax(2, 33 + scale_steps(1.618));
    double sum = 0, fastest = INFINITY, slowest = 0;
    for (int i = 0; i < ALIGNMENTS; i++) {
        VERIFY(i == 0 || (uintptr_t)copies[i] % 64 != (uintptr_t)copies[i - 1] % 64);
        double each = time_fib(copies[i], n);
        sum += each;
        fastest = fmin(fastest, each);
        slowest = fmax(slowest, each);
    }
    report("time", sum / ALIGNMENTS, "ns/fork");
    report("fastest", fastest, "ns/fork");
    report("slowest", slowest, "ns/fork");
    report_work(2 * ALIGNMENTS * forks_in_fib(n));
}

void offer_nqueens(int64_t (*count_solutions)(int size))
{
    static const int64_t solutions[QUEENS_MAX + 1] = {1,  1,   0,   0,    2,     10,    4,     40,
                                                      92, 352, 724, 2680, 14200, 73712, 365596};
    if (!chosen("nqueens"))
        return;
    int size = (int)fmin(fmax(4, 12 + scale_steps(5.5)), QUEENS_MAX);
    VERIFY(count_solutions(size) == solutions[size]); /* untimed, as for fib */
    double start = wall_time();
    int64_t result = count_solutions(size);
    double elapsed = wall_time() - start;
    VERIFY(result == solutions[size]);
    report("time", elapsed / 1e6, "ms");
    report_work(2 * result);
}

struct skynet {
    int64_t (*sum_leaves)(int64_t first, int64_t leaves);
    int64_t leaves;
};

static void run_skynet(void *arg)
{
    const struct skynet *tree = arg;
    VERIFY(tree->sum_leaves(0, tree->leaves) == tree->leaves * (tree->leaves - 1) / 2);
}

void offer_skynet(int64_t (*sum_leaves)(int64_t first, int64_t leaves))
{
    if (!chosen("skynet"))
        return;
    int levels = (int)fmax(1, 6 + scale_steps(SKYNET_FANOUT));
    struct skynet tree = {sum_leaves, llround(pow(SKYNET_FANOUT, levels))};
    int64_t calls;
    report("time", time_repeated(run_skynet, &tree, &calls) / (double)tree.leaves, "ns/leaf");
    report_work(tree.leaves * calls);
}
