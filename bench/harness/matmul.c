/* matmul.c: multiplies matrices by halving the longest dimension, down to small blocks. */
#include "measure.h"

#include <math.h>
#include <stdlib.h>

enum { BLOCK = 32 };

/* Adds left (rows x inner) times right (inner x columns) to sum. */
struct product {
    const double *left, *right;
    double *sum;
    size_t rows, inner, columns;
};

static both_fn *run_both;
static size_t side;

static void multiply_block(const double *left, const double *right, double *restrict sum)
{
    for (size_t row = 0; row < BLOCK; row++)
        for (size_t inner = 0; inner < BLOCK; inner++)
            for (size_t column = 0; column < BLOCK; column++)
                sum[row * side + column] += left[row * side + inner] * right[inner * side + column];
}

static int multiply(void *arg)
{
    struct product first = *(struct product *)arg, second = first;
    if (first.rows > BLOCK && first.rows >= first.columns && first.rows >= first.inner) {
        second.rows = first.rows /= 2;
        second.left += first.rows * side;
        second.sum += first.rows * side;
        run_both(multiply, &first, &second);
    } else if (first.columns > BLOCK && first.columns >= first.inner) {
        second.columns = first.columns /= 2;
        second.right += first.columns;
        second.sum += first.columns;
        run_both(multiply, &first, &second);
    } else if (first.inner > BLOCK) { /* both halves add to the same cells, so they take turns */
        second.inner = first.inner /= 2;
        second.left += first.inner;
        second.right += first.inner * side;
        multiply(&first);
        multiply(&second);
    } else {
        multiply_block(first.left, first.right, first.sum);
    }
    return 0;
}

/* Small whole numbers, so that every sum is exact. */
static double *random_numbers(size_t count, uint64_t state)
{
    double *numbers = allocate(count, sizeof *numbers);
    for (size_t i = 0; i < count; i++) {
        state = next_random(state);
        numbers[i] = (double)(state >> 60) + 1;
    }
    return numbers;
}

static double dot(const double *row, const double *vector)
{
    double sum = 0;
    for (size_t i = 0; i < side; i++)
        sum += row[i] * vector[i];
    return sum;
}

/* Freivalds' check: left (right probe) must equal sum probe. */
static void verify_product(const struct product *product)
{
    double *probe = random_numbers(side, 3), *partial = allocate(side, sizeof *partial);
    for (size_t row = 0; row < side; row++)
        partial[row] = dot(product->right + row * side, probe);
    for (size_t row = 0; row < side; row++)
        VERIFY(dot(product->left + row * side, partial) == dot(product->sum + row * side, probe));
    free(partial);
    free(probe);
}

void offer_matmul(both_fn *both)
{
    if (!chosen("matmul"))
        return;
    run_both = both;
    side = (size_t)BLOCK << (int)fmax(1, 5 + scale_steps(8));
    double *left = random_numbers(side * side, 1), *right = random_numbers(side * side, 2);
    struct product whole = {left, right, allocate(side * side, sizeof *left), side, side, side};

    double start = wall_time();
    multiply(&whole);
    double elapsed = wall_time() - start;
    verify_product(&whole);
    report("time", elapsed / 1e6, "ms");
    report_work((int64_t)(side * side * side));
    free(whole.sum);
    free(right);
    free(left);
}
