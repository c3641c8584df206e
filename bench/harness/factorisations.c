/* factorisations.c: a tiled Cholesky, and the LU of a matrix whose tiles are mostly zero. Each tile
 * is stored by columns. Both matrices are diagonally dominant, so neither needs pivots. */
#include "graphs.h"
#include "measure.h"

#include <math.h>
#include <stdlib.h>

enum { CHOLESKY_ORDER = 1024, LU_TILES = 64, LU_TILE = 24 };

static size_t edge; /* of a tile */
static int across;  /* tiles in a row of the matrix */
static int64_t steps;

static double *values_of(int tile)
{
    return (double *)(void *)tile_at(tile);
}

/* ---- Kernels ---- */

/* Subtracts from a column the first `count` columns of `left`, each times its factor. */
static void subtract_columns(double *restrict column, const double *restrict left, size_t count,
                             const double *factors, size_t factor_stride)
{
    size_t k = 0;
    for (; k + 4 <= count; k += 4) {
        const double *a = left + k * edge, *b = a + edge, *c = b + edge, *d = c + edge;
        const double *f = factors + k * factor_stride;
        double fa = f[0], fb = f[factor_stride];
        double fc = f[2 * factor_stride], fd = f[3 * factor_stride];
        for (size_t i = 0; i < edge; i++)
            column[i] -= (a[i] * fa + b[i] * fb) + (c[i] * fc + d[i] * fd);
    }
    for (; k < count; k++) {
        double factor = factors[k * factor_stride];
        for (size_t i = 0; i < edge; i++)
            column[i] -= left[k * edge + i] * factor;
    }
}

static void divide_column(double *column, double divisor)
{
    double inverse = 1 / divisor;
    for (size_t i = 0; i < edge; i++)
        column[i] *= inverse;
}

/* It leaves rubbish above the diagonal, which nothing reads. */
static void factor_cholesky(const struct step *step)
{
    double *tile = values_of(step->written);
    for (size_t j = 0; j < edge; j++) {
        subtract_columns(tile + j * edge, tile, j, tile + j, edge);
        divide_column(tile + j * edge, sqrt(tile[j * edge + j]));
    }
}

static void solve_by_transposed_lower(const struct step *step)
{
    double *tile = values_of(step->written);
    const double *lower = values_of(step->read[0]);
    for (size_t j = 0; j < edge; j++) {
        subtract_columns(tile + j * edge, tile, j, lower + j, edge);
        divide_column(tile + j * edge, lower[j * edge + j]);
    }
}

static void subtract_product_with_transpose(const struct step *step)
{
    const double *left = values_of(step->read[0]);
    const double *right = values_of(step->read[step->read_count - 1]);
    for (size_t j = 0; j < edge; j++)
        subtract_columns(values_of(step->written) + j * edge, left, edge, right + j, edge);
}

static void eliminate_below(double *column, const double *lower, size_t k)
{
    double factor = column[k];
    for (size_t i = k + 1; i < edge; i++)
        column[i] -= lower[k * edge + i] * factor;
}

static void factor_lu(const struct step *step)
{
    double *tile = values_of(step->written);
    for (size_t k = 0; k < edge; k++) {
        for (size_t i = k + 1; i < edge; i++)
            tile[k * edge + i] /= tile[k * edge + k];
        for (size_t j = k + 1; j < edge; j++)
            eliminate_below(tile + j * edge, tile, k);
    }
}

static void solve_by_unit_lower(const struct step *step)
{
    for (size_t j = 0; j < edge; j++)
        for (size_t k = 0; k < edge; k++)
            eliminate_below(values_of(step->written) + j * edge, values_of(step->read[0]), k);
}

static void solve_by_upper(const struct step *step)
{
    double *tile = values_of(step->written);
    const double *upper = values_of(step->read[0]);
    for (size_t j = 0; j < edge; j++) {
        subtract_columns(tile + j * edge, tile, j, upper + j * edge, 1);
        divide_column(tile + j * edge, upper[j * edge + j]);
    }
}

static void subtract_product(const struct step *step)
{
    const double *left = values_of(step->read[0]), *right = values_of(step->read[1]);
    for (size_t j = 0; j < edge; j++)
        subtract_columns(values_of(step->written) + j * edge, left, edge, right + j * edge, 1);
}

/* ---- Graphs ---- */

enum { NO_TILE = -1 };

static int at(int row, int column)
{
    return column * across + row;
}

static void update(step_sink *submit, void (*run)(const struct step *), int written, int first,
                   int second)
{
    int count = (first != NO_TILE) + (second != NO_TILE);
    steps++;
    submit(&(struct step){run, written, {first, second}, count, .updates = true});
}

static void list_cholesky(step_sink *submit)
{
    for (int k = 0; k < across; k++) {
        update(submit, factor_cholesky, at(k, k), NO_TILE, NO_TILE);
        for (int i = k + 1; i < across; i++)
            update(submit, solve_by_transposed_lower, at(i, k), at(k, k), NO_TILE);
        for (int j = k + 1; j < across; j++)
            for (int i = j; i < across; i++)
                update(submit, subtract_product_with_transpose, at(i, j), at(i, k),
                       i == j ? NO_TILE : at(j, k));
    }
}

/* A band, and some of the tiles whose numbers are both even. */
static bool starts_filled(int row, int column)
{
    int least = row < column ? row : column;
    return abs(row - column) <= 1 || (row % 2 == 0 && column % 2 == 0 && least % 3 == 0);
}

static void list_sparse_lu(step_sink *submit)
{
    bool *filled = allocate(tiles.count, sizeof *filled);
    for (int tile = 0; tile < across * across; tile++)
        filled[tile] = starts_filled(tile % across, tile / across);
    for (int k = 0; k < across; k++) {
        update(submit, factor_lu, at(k, k), NO_TILE, NO_TILE);
        for (int i = k + 1; i < across; i++) {
            if (filled[at(k, i)])
                update(submit, solve_by_unit_lower, at(k, i), at(k, k), NO_TILE);
            if (filled[at(i, k)])
                update(submit, solve_by_upper, at(i, k), at(k, k), NO_TILE);
        }
        for (int j = k + 1; j < across; j++) {
            for (int i = k + 1; filled[at(k, j)] && i < across; i++) {
                filled[at(i, j)] |= filled[at(i, k)];
                if (filled[at(i, k)])
                    update(submit, subtract_product, at(i, j), at(i, k), at(k, j));
            }
        }
    }
    free(filled);
}

/* ---- Filling and checking ---- */

/* Symmetric. */
static double original(bool is_sparse, size_t row, size_t column)
{
    if (is_sparse && !starts_filled((int)(row / edge), (int)(column / edge)))
        return 0;
    uint64_t random = next_random(next_random((row + 1) * (column + 1) + row + column));
    return (double)(random >> 40) / (1 << 24) + (row == column ? (double)(edge * across) : 0);
}

/* Calls `visit` on each element, in the order of memory. */
static inline void for_each_element(void (*visit)(size_t row, size_t column, double *element))
{
    for (int tile = 0; tile < across * across; tile++) {
        size_t top = (size_t)(tile % across) * edge, left = (size_t)(tile / across) * edge;
        for (size_t j = 0; j < edge; j++)
            for (size_t i = 0; i < edge; i++)
                visit(top + i, left + j, values_of(tile) + j * edge + i);
    }
}

static bool is_lu;
/* The check multiplies a vector of ones by the matrix, and by its two factors in turn. */
static double *row_sums, *upper_sums;

static void fill_element(size_t row, size_t column, double *element)
{
    *element = original(is_lu, row, column);
    row_sums[row] += *element;
}

static void add_to_upper_sums(size_t row, size_t column, double *element)
{
    if (is_lu ? row <= column : row >= column)
        upper_sums[is_lu ? row : column] += *element;
}

static void subtract_from_row_sums(size_t row, size_t column, double *element)
{
    if (row >= column)
        row_sums[row] -= (is_lu && row == column ? 1 : *element) * upper_sums[column];
}

static double time_and_verify(const struct graph_runtime *runtime)
{
    size_t order = edge * (size_t)across;
    row_sums = allocate(order, sizeof *row_sums);
    upper_sums = allocate(order, sizeof *upper_sums);
    for_each_element(fill_element);
    steps = 0;
    double elapsed = time_graph(runtime, is_lu ? list_sparse_lu : list_cholesky);
    for_each_element(add_to_upper_sums);
    for_each_element(subtract_from_row_sums);
    for (size_t row = 0; row < order; row++)
        VERIFY(fabs(row_sums[row]) < 1e-12 * (double)order);
    free(row_sums);
    free(upper_sums);
    return elapsed;
}

/* BENCH_SCALE multiplies the work. The first run is untimed. */
static void run_factorisation(const struct graph_runtime *runtime, size_t tile, int tiles_across)
{
    edge = tile;
    across = (int)fmax(2, round(tiles_across * cbrt((double)scaled(1000000) / 1e6)));
    tiles_allocate((size_t)across * (size_t)across, edge * edge * sizeof(double));
    (void)time_and_verify(runtime);
    report("time", time_and_verify(runtime) / 1e6, "ms");
    report_work(steps);
}

void offer_factorisations(const struct graph_runtime *runtime)
{
    static const char *const names[] = {"cholesky_16", "cholesky_32", "cholesky_64",
                                        "cholesky_128"};
    for (size_t i = 0; i < LENGTH(names); i++) {
        if (chosen(names[i]))
            run_factorisation(runtime, (size_t)16 << i, CHOLESKY_ORDER / (16 << i));
    }
    is_lu = chosen("sparse_lu");
    if (is_lu)
        run_factorisation(runtime, LU_TILE, LU_TILES);
}
