/* cholesky.c: a tiled Cholesky factorisation on BLAS, checked against LAPACK's own.
 *
 * The three loops are the serial algorithm. Each call says which tiles it reads and which it
 * writes, and weir runs together whatever that allows. */
#include <cblas.h>
#include <err.h>
#include <math.h>
#include <stdlib.h>
#include <weir.h>

enum { MOST_ORDER = 40000, NOT_POSITIVE_DEFINITE = 1 };

void dpotrf_(const char *half, const int *order, double *matrix, const int *stride, int *info,
             size_t half_length);

/* weir supplies the threads, so a threaded BLAS must keep each call on one. OpenBLAS's pthreads
 * build is told once. Its OpenMP build asks OpenMP, which has a number for each thread. */
#pragma weak omp_set_num_threads
void omp_set_num_threads(int threads);
#pragma weak openblas_set_num_threads
void openblas_set_num_threads(int threads); /* NOLINT(readability-redundant-declaration) */

/* Stored by columns. Only the lower half is read or written. */
struct matrix {
    double *values;
    int order, tile;
};

/* One call on the tile in row `i` and column `j`, in step `k`. */
struct call {
    const struct matrix *matrix;
    int i, j, k;
};

static double *tile_at(const struct matrix *matrix, int row, int column)
{
    return matrix->values +
           ((size_t)column * (size_t)matrix->order + (size_t)row) * (size_t)matrix->tile;
}

/* The last tile may be smaller. */
static int tile_size(const struct matrix *matrix, int index)
{
    int left = matrix->order - index * matrix->tile;
    return left < matrix->tile ? left : matrix->tile;
}

static int factor_in_place(double *values, int order, int stride)
{
    int info;
    dpotrf_("L", &order, values, &stride, &info, 1);
    return info == 0 ? 0 : NOT_POSITIVE_DEFINITE;
}

static int run_call(void *arg)
{
    const struct call *call = arg;
    const struct matrix *a = call->matrix;
    int i = call->i, j = call->j, k = call->k, n = a->order;
    int rows = tile_size(a, i), columns = tile_size(a, j), depth = tile_size(a, k);
    if (omp_set_num_threads)
        omp_set_num_threads(1);
    if (i == k)
        return factor_in_place(tile_at(a, k, k), depth, n);
    if (j == k)
        cblas_dtrsm(CblasColMajor, CblasRight, CblasLower, CblasTrans, CblasNonUnit, rows, depth, 1,
                    tile_at(a, k, k), n, tile_at(a, i, k), n);
    else if (i == j)
        cblas_dsyrk(CblasColMajor, CblasLower, CblasNoTrans, rows, depth, -1, tile_at(a, i, k), n,
                    1, tile_at(a, i, i), n);
    else
        cblas_dgemm(CblasColMajor, CblasNoTrans, CblasTrans, rows, columns, depth, -1,
                    tile_at(a, i, k), n, tile_at(a, j, k), n, 1, tile_at(a, i, j), n);
    return 0;
}

/* Every kind of call writes (i, j), and reads (i, k) and (j, k). It does no harm that some of those
 * are the same tile. */
static int submit_call(weir_group *group, struct call call)
{
    weir_use uses[] = {{tile_at(call.matrix, call.i, call.j), .writes = true},
                       {tile_at(call.matrix, call.i, call.k), .writes = false},
                       {tile_at(call.matrix, call.j, call.k), .writes = false}};
    weir_task_spec spec = {.fn = run_call,
                           .arg = &call,
                           .arg_size = sizeof call,
                           .group = group,
                           .uses = uses,
                           .use_count = 3};
    return weir_submit(&spec, NULL);
}

static int factor_by_tiles(const struct matrix *matrix)
{
    weir_group *group;
    int status = weir_group_create(&group, NULL);
    if (status != 0)
        return status;
    int tiles = (matrix->order - 1) / matrix->tile + 1;
    for (int k = 0; k < tiles && status == 0; k++) {
        for (int j = k; j < tiles && status == 0; j++) {
            for (int i = j; i < tiles && status == 0; i++)
                status = submit_call(group, (struct call){matrix, i, j, k});
        }
    }
    /* After a call fails, submits give -ECANCELED. The group knows the real cause. */
    int outcome = weir_group_destroy(group);
    return outcome != 0 ? outcome : status;
}

/* ---- The check ---- */

/* Its other elements lie between -1 and 1, so a diagonal of `order` makes it positive definite. */
static double *make_matrix(int order, double diagonal)
{
    size_t n = (size_t)order;
    double *values = calloc(n * n, sizeof *values);
    if (!values)
        errx(1, "not enough memory for a matrix of order %d", order);
    unsigned short seed[3] = {1, 2, 3};
    for (size_t column = 0; column < n; column++) {
        for (size_t row = column; row < n; row++)
            values[column * n + row] = row == column ? diagonal : 2 * erand48(seed) - 1;
    }
    return values;
}

static double largest_difference(const double *a, const double *b, int order)
{
    double largest = 0;
    for (size_t i = 0; i < (size_t)order * (size_t)order; i++) {
        double difference = fabs(a[i] - b[i]);
        largest = isnan(difference) || difference > largest ? difference : largest;
    }
    return largest;
}

static int parse_size(const char *name, const char *text)
{
    char *end;
    long size = strtol(text, &end, 10);
    if (*end != '\0' || size < 1 || size > MOST_ORDER)
        errx(2, "%s must be a whole number from 1 to %d, not '%s'", name, MOST_ORDER, text);
    return (int)size;
}

static double parse_diagonal(const char *text)
{
    char *end;
    double diagonal = strtod(text, &end);
    if (end == text || *end != '\0' || !isfinite(diagonal))
        errx(2, "DIAGONAL must be a number, not '%s'", text);
    return diagonal;
}

int main(int argc, char **argv)
{
    if (argc < 3 || argc > 4)
        errx(2, "usage: cholesky ORDER TILE [DIAGONAL]");
    int order = parse_size("ORDER", argv[1]), tile = parse_size("TILE", argv[2]);
    double diagonal = argc == 4 ? parse_diagonal(argv[3]) : order;
    struct matrix tiled = {make_matrix(order, diagonal), order, tile};
    double *whole = make_matrix(order, diagonal);
    if (openblas_set_num_threads)
        openblas_set_num_threads(1);

    weir_time start = weir_now();
    int expected = factor_in_place(whole, order, order);
    weir_time middle = weir_now();
    int status = factor_by_tiles(&tiled);
    weir_time end = weir_now();
    double difference = largest_difference(tiled.values, whole, order);
    free(tiled.values);
    free(whole);

    if (status < 0)
        errx(1, "%s", weir_strerror(status));
    if (status != expected)
        errx(1, "LAPACK disagrees on whether the matrix is positive definite");
    if (status == NOT_POSITIVE_DEFINITE)
        errx(1, "the matrix is not positive definite, and LAPACK agrees");
    printf("LAPACK on one thread: %.1f ms\ntiles on %d workers: %.1f ms\nlargest difference: %g\n",
           (double)(middle - start) / 1e6, weir_pool_workers(NULL), (double)(end - middle) / 1e6,
           difference);
    if (!(difference <= 1e-13 * order * sqrt(diagonal)))
        errx(1, "the factor differs from LAPACK's");
    return 0;
}
