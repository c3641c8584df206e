/* fork.c: weir on the fork workloads, by the inline fork and reclaim.
 * Variant "both" runs fib through weir_both, and "tasks" runs skynet through spawn and join. */
#include "kernels.h"
#include "pool.h"

struct fib_call {
    int n;
    int64_t result;
};

static int64_t fib(int n);

static int fib_job(void *arg)
{
    struct fib_call *call = arg;
    call->result = fib(call->n);
    return 0;
}

static int64_t fib(int n)
{
    if (n < 2)
        return n;
    weir_job job;
    struct fib_call call;
    call.n = n - 2;
    weir_fork(&job, fib_job, &call);
    int64_t first = fib(n - 1);
    return first + (weir_reclaim(&job) ? fib(n - 2) : call.result);
}

static int64_t fib_both(int n);

static int fib_both_job(void *arg)
{
    struct fib_call *call = arg;
    call->result = fib_both(call->n);
    return 0;
}

static int64_t fib_both(int n)
{
    if (n < 2)
        return n;
    struct fib_call first = {.n = n - 1}, second = {.n = n - 2};
    weir_both(fib_both_job, &first, fib_both_job, &second);
    return first.result + second.result;
}

struct queens_call {
    struct board board;
    int64_t solutions;
    weir_job job;
};

static int64_t queens(const struct board *board);

static int queens_job(void *arg)
{
    struct queens_call *call = arg;
    call->solutions = queens(&call->board);
    return 0;
}

static int64_t queens(const struct board *board)
{
    if (board->rows == board->size)
        return 1;
    struct queens_call calls[QUEENS_MAX], *call = calls;
    for (int column = 0; column < board->size; column++) {
        if (board_is_safe(board, column)) {
            call->board = board_with_queen(board, column);
            weir_fork(&call->job, queens_job, call);
            call++;
        }
    }
    int64_t solutions = 0;
    while (call > calls) {
        call--;
        solutions += weir_reclaim(&call->job) ? queens(&call->board) : call->solutions;
    }
    return solutions;
}

static int64_t count_solutions(int size)
{
    return queens(&(struct board){.size = (signed char)size});
}

struct uts_call {
    const struct uts_node *parent;
    int first, end;
    int64_t nodes;
};

static int64_t count_nodes(const struct uts_node *parent, int first, int end);

static int uts_job(void *arg)
{
    struct uts_call *call = arg;
    call->nodes = count_nodes(call->parent, call->first, call->end);
    return 0;
}

static int64_t count_nodes(const struct uts_node *parent, int first, int end)
{
    int64_t nodes = 0;
    while (end - first > 1) {
        weir_job job;
        struct uts_call upper = {parent, (first + end) / 2, end, 0};
        weir_fork(&job, uts_job, &upper);
        nodes += count_nodes(parent, first, upper.first);
        if (!weir_reclaim(&job))
            return nodes + upper.nodes;
        first = upper.first;
    }
    struct uts_node child;
    uts_child(parent, first, &child);
    return nodes + 1 + (child.children ? count_nodes(&child, 0, child.children) : 0);
}

struct skynet_call {
    int64_t first, leaves, sum;
};

static int64_t skynet(int64_t first, int64_t leaves);

static int skynet_job(void *arg)
{
    struct skynet_call *call = arg;
    call->sum = skynet(call->first, call->leaves);
    return 0;
}

static int64_t skynet(int64_t first, int64_t leaves)
{
    if (leaves == 1)
        return first;
    weir_job jobs[SKYNET_FANOUT];
    struct skynet_call calls[SKYNET_FANOUT];
    int64_t share = leaves / SKYNET_FANOUT, sum = 0;
    for (int i = 0; i < SKYNET_FANOUT; i++) {
        calls[i] = (struct skynet_call){first + i * share, share, 0};
        weir_fork(&jobs[i], skynet_job, &calls[i]);
    }
    for (int i = SKYNET_FANOUT - 1; i >= 0; i--)
        sum += weir_reclaim(&jobs[i]) ? skynet(calls[i].first, share) : calls[i].sum;
    return sum;
}

static int skynet_task(void *arg)
{
    struct skynet_call *call = arg, calls[SKYNET_FANOUT];
    call->sum = call->leaves == 1 ? call->first : 0;
    if (call->leaves == 1)
        return 0;
    weir_task *tasks[SKYNET_FANOUT];
    int64_t share = call->leaves / SKYNET_FANOUT;
    for (int i = 0; i < SKYNET_FANOUT; i++) {
        calls[i] = (struct skynet_call){call->first + i * share, share, 0};
        VERIFY(weir_spawn(NULL, skynet_task, &calls[i], &tasks[i]) == 0);
    }
    for (int i = SKYNET_FANOUT - 1; i >= 0; i--) {
        VERIFY(weir_join(tasks[i]) == 0);
        call->sum += calls[i].sum;
    }
    return 0;
}

static int64_t skynet_tasks(int64_t first, int64_t leaves)
{
    struct skynet_call root = {first, leaves, 0};
    skynet_task(&root);
    return root.sum;
}

static void both(job_fn *run, void *left, void *right)
{
    weir_job job;
    weir_fork(&job, run, right);
    run(left);
    if (weir_reclaim(&job))
        run(right);
}

static int offer_workloads(void *unused)
{
    (void)unused;
    offer_fib(harness_variant_is("both") ? fib_both : fib);
    offer_nqueens(count_solutions);
    offer_uts(count_nodes);
    offer_skynet(harness_variant_is("tasks") ? skynet_tasks : skynet);
    offer_matmul(both);
    return 0;
}

int main(int argc, char **argv)
{
    return run_in_pool(harness_begin(argc, argv, "both tasks"), offer_workloads);
}
