/* openblas.c: OpenBLAS inside weir's loops, and on its threads. `tools/check interop` builds it. */
#include "fixtures.h"

#include <cblas.h>
#include <stdlib.h>

#ifdef HAS_THREADS_CALLBACK
#include "run_blas_jobs.h" /* the code in docs/interop.md */
#endif

enum { ORDER = 256, PRODUCTS = 8 };

/* Every element of the square of this matrix is known. */
static int multiply(int64_t index, void *unused)
{
    (void)unused;
    double *matrix = malloc(2 * sizeof(double[ORDER][ORDER])), *square = matrix + ORDER * ORDER;
    CHECK(matrix != NULL);
    for (int i = 0; i < ORDER * ORDER; i++)
        matrix[i] = (double)(index + i % ORDER);
    cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, ORDER, ORDER, ORDER, 1, matrix, ORDER,
                matrix, ORDER, 0, square, ORDER);
    int64_t row_sum = ORDER * index + ORDER * (ORDER - 1) / 2;
    for (int i = 0; i < ORDER * ORDER; i++)
        CHECK_EQ(square[i], row_sum * (index + i % ORDER));
    free(matrix);
    return 0;
}

static int multiply_alone_and_in_a_loop(void *unused)
{
    return multiply(0, unused) | weir_for(0, PRODUCTS, multiply, unused, NULL);
}

static void multiply_on_each_pool(void)
{
    for (int workers = 1; workers <= 8; workers *= 2) {
        weir_pool *pool = make_pool(workers);
        CHECK_EQ(weir_run(pool, multiply_alone_and_in_a_loop, NULL), 0);
        CHECK_EQ(run_as_task(pool, multiply_alone_and_in_a_loop, NULL), 0);
        destroy_pool(pool);
    }
}

#ifdef HAS_THREADS_CALLBACK
static counter callbacks;

static void count_and_run(int sync, openblas_dojob_callback run, int count, size_t size, void *jobs,
                          int data)
{
    count_up(&callbacks);
    run_blas_jobs(sync, run, count, size, jobs, data);
}

static int run_job_at(int64_t index, void *all)
{
    return run_blas_job((int)index, 2, all);
}

/* What the manual warns of: a loop may run the jobs one after another. */
static void run_in_a_loop(int sync, openblas_dojob_callback run, int count, size_t size, void *jobs,
                          int data)
{
    (void)sync;
    CHECK_EQ(count, 2);
    struct blas_jobs all = {run, count, size, jobs, data};
    CHECK_EQ(weir_for(0, 2, run_job_at, &all, &(weir_for_options){.pool = make_pool(1)}), 0);
}
#endif

/* With an argument, it is meant to hang. */
int main(int argc, char **argv)
{
    (void)argv;
#ifdef HAS_THREADS_CALLBACK
    if (argc > 1) {
        openblas_set_num_threads(2);
        openblas_set_threads_callback_function(run_in_a_loop);
        return multiply(0, NULL);
    }
#endif
    CHECK_EQ(argc, 1);
    openblas_set_num_threads(1);
    multiply_on_each_pool();
#ifdef HAS_THREADS_CALLBACK
    openblas_set_num_threads(2);
    openblas_set_threads_callback_function(count_and_run);
    multiply_on_each_pool();
    CHECK_LE(1, count_of(&callbacks));
#endif
    return 0;
}
