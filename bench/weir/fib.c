/* fib.c: the fib of fork.c, at each alignment. In variant "calls", every call stays a call. */
#include "alignments.h"
#include "pool.h"

struct fib_call {
    int n;
    int64_t result;
};

#define DEFINE_FIB(fib, RULES, nops)                                                               \
    static int fib##_job(void *arg);                                                               \
    SHIFTED_BY(nops) RULES##_FUNCTION static int64_t fib(int n)                                    \
    {                                                                                              \
        if (n < 2)                                                                                 \
            return n;                                                                              \
        weir_job job;                                                                              \
        struct fib_call call;                                                                      \
        call.n = n - 2;                                                                            \
        weir_fork(&job, fib##_job, &call);                                                         \
        int64_t first = fib(n - 1), second = weir_reclaim(&job) ? fib(n - 2) : call.result;        \
        RULES##_RESULT(second);                                                                    \
        return first + second;                                                                     \
    }                                                                                              \
    static int fib##_job(void *arg)                                                                \
    {                                                                                              \
        struct fib_call *call = arg;                                                               \
        call->result = fib(call->n);                                                               \
        return 0;                                                                                  \
    }

AT_EACH_ALIGNMENT(DEFINE_FIB, PLAIN, plain_fibs);
AT_EACH_ALIGNMENT(DEFINE_FIB, CALLS, fibs_by_calls);

static int offer_workloads(void *unused)
{
    (void)unused;
    offer_fib_aligned(harness_variant_is("calls") ? fibs_by_calls : plain_fibs);
    return 0;
}

int main(int argc, char **argv)
{
    return run_in_pool(harness_begin(argc, argv, "calls"), offer_workloads);
}
