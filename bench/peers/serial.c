/* serial.c: no runtime at all, as the baseline. Variant "calls" makes each fib call a real one. */
#include "harness.h"
#include "kernels.h"

#include <stdlib.h>

static int64_t fib(int n)
{
    return n < 2 ? n : fib(n - 1) + fib(n - 2);
}

__attribute__((noipa)) static int64_t fib_by_calls(int n)
{
    if (n < 2)
        return n;
    int64_t first = fib_by_calls(n - 1), second = fib_by_calls(n - 2);
    __asm__ volatile("" : "+r"(second)); /* keeps the second call from becoming a loop */
    return first + second;
}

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

static void increment(int32_t *cells, int count)
{
    for (int i = 0; i < count; i++)
        cells[i] += 1;
}

static void sort(uint64_t *keys, size_t count, compare_fn *compare)
{
    qsort_r(keys, count, sizeof *keys, compare, NULL);
}

int main(int argc, char **argv)
{
    harness_begin(argc, argv, "calls");
    offer_fib(harness_variant_is("calls") ? fib_by_calls : fib);
    offer_nqueens(count_solutions);
    offer_uts(count_nodes);
    offer_matmul(both);
    offer_increments(increment);
    offer_loops(for_each_serially);
    offer_nested(for_each_serially);
    offer_sort(sort, false);
    return harness_end();
}
