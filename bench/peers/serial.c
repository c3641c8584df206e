/* serial.c: no runtime at all, as the baseline. In variant "calls", every call of fib stays one. */
#include "alignments.h"
#include "graphs.h"
#include "harness.h"
#include "joins.h"
#include "kernels.h"
#include "replays.h"
#include "stream.h"

#include <stdlib.h>

static int64_t fib(int n)
{
    return n < 2 ? n : fib(n - 1) + fib(n - 2);
}

#define DEFINE_FIB(fib, RULES, nops)                                                               \
    SHIFTED_BY(nops) RULES##_FUNCTION static int64_t fib(int n)                                    \
    {                                                                                              \
        if (n < 2)                                                                                 \
            return n;                                                                              \
        int64_t first = fib(n - 1), second = fib(n - 2);                                           \
        RULES##_RESULT(second);                                                                    \
        return first + second;                                                                     \
    }

AT_EACH_ALIGNMENT(DEFINE_FIB, PLAIN, plain_fibs);
AT_EACH_ALIGNMENT(DEFINE_FIB, CALLS, fibs_by_calls);

static int64_t queens(struct board board)
{
    if (board.rows == board.size)
        return 1;
    int64_t solutions = 0;
    for (int column = 0; column < board.size; column++)
        if (board_is_safe(&board, column))
            solutions += queens(board_with_queen(&board, column));
    return solutions;
}

static int64_t count_solutions(int size)
{
    return queens((struct board){.size = (signed char)size});
}

static int64_t count_nodes(const struct uts_node *parent, int first, int end)
{
    int64_t nodes = 0;
    for (int i = first; i < end; i++) {
        struct uts_node child;
        uts_child(parent, i, &child);
        nodes += 1 + count_nodes(&child, 0, child.children);
    }
    return nodes;
}

static void both(job_fn *job, void *left, void *right)
{
    job(left);
    job(right);
}

static int64_t tree(int64_t first, int64_t leaves)
{
    if (leaves == 1)
        return tree_leaf(first);
    return tree(first, leaves / 2) + tree(first + leaves / 2, leaves / 2);
}

static void small_group(job_fn *task, void *const *args)
{
    for (int i = 0; i < SMALL_GROUP; i++)
        task(args[i]);
}

static void increment(int32_t *cells, int count)
{
    for (int i = 0; i < count; i++)
        cells[i] += 1;
}

static void for_range(int64_t count, range_fn *body, void *arg)
{
    body(0, count, arg);
}

static void sort(uint64_t *keys, size_t count, compare_fn *compare)
{
    qsort_r(keys, count, sizeof *keys, compare, NULL);
}

static float sum(const float *terms, int64_t count)
{
    return sum_range(terms, 0, count, 0);
}

static void scan(const float *terms, float *sums, int64_t count)
{
    (void)scan_range(terms, sums, 0, count, 0);
}

static void run_graph(graph_fn *graph)
{
    graph(run_step_at_once);
}

static int replay_nodes;

static void add_replay_node(int number, const int *after, int after_count)
{
    (void)after, (void)after_count;
    replay_nodes = number + 1;
}

static void replay(void)
{
    for (int number = 0; number < replay_nodes; number++)
        run_replay_node(number);
}

int main(int argc, char **argv)
{
    harness_begin(argc, argv, "calls");
    offer_fib(fib);
    offer_fib_aligned(harness_variant_is("calls") ? fibs_by_calls : plain_fibs);
    offer_nqueens(count_solutions);
    offer_uts(count_nodes);
    offer_matmul(both);
    offer_trees(tree, tree, tree);
    offer_small_group(small_group);
    offer_increments(increment);
    offer_loops(for_each_serially);
    offer_range(for_range);
    offer_nested(for_each_serially);
    offer_sums(sum, scan);
    offer_sort(sort, false);
    offer_graphs(&(struct graph_runtime){1, run_graph, NULL});
    offer_replays(&(struct replay_runtime){add_replay_node, replay});
    return harness_end();
}
