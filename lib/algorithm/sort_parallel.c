/* sort_parallel.c: a fork-join merge sort between an array and a scratch buffer of its size.
 * Invariant: each piece has all its elements on one side, at the piece's own offset. A merge only
 * reads its source, so a cancelled sort has at most one copy of each element left to make. */
#include "algorithm/sort.h"

#include "platform/compiler.h"
#include "platform/unwinding.h"

#include <stdlib.h>
#include <string.h>
#include <weir.h>

enum {
    SORT_LEAF = 1024,       /* elements; a power of two, so that a leaf's merges are all even */
    SORT_MERGE_LEAF = 8192, /* elements */
    SORT_STACK_SCRATCH = 2048,
};

/* ---- Merging ---- */

struct merge_job {
    const struct sort_order *order;
    struct sort_merge runs;
};

/* Cuts a merge in two at the middle of its output, which halves it whatever the comparator says. */
static void merge_split(const struct merge_job *job, struct merge_job halves[2])
{
    const struct sort_merge *runs = &job->runs;
    size_t size = job->order->size;
    size_t left = (runs->left_end - runs->left) / size;
    size_t right = (runs->right_end - runs->right) / size;
    size_t half = (left + right) / 2;

    /* Search for how many elements of the first half come from the left run. */
    size_t low = half > right ? half - right : 0, high = MINIMUM(left, half);
    while (low < high) {
        size_t guess = low + (high - low) / 2;
        if (sort_in_order(job->order, runs->left + guess * size,
                          runs->right + (half - guess - 1) * size))
            low = guess + 1;
        else
            high = guess;
    }
    halves[0] = halves[1] = *job;
    halves[0].runs.left_end = halves[1].runs.left = runs->left + low * size;
    halves[0].runs.right_end = halves[1].runs.right = runs->right + (half - low) * size;
    halves[1].runs.out += half * size;
}

/* Runs that do not overlap, as in nearly sorted or reversed input, need only be copied. */
static void merge_leaf(const struct sort_order *order, struct sort_merge runs)
{
    size_t left = runs.left_end - runs.left, right = runs.right_end - runs.right;

    if (left == 0 || right == 0 || sort_in_order(order, runs.left_end - order->size, runs.right)) {
        memcpy(runs.out, runs.left, left);
        memcpy(runs.out + left, runs.right, right);
    } else if (!sort_in_order(order, runs.left, runs.right_end - order->size)) {
        memcpy(runs.out, runs.right, right);
        memcpy(runs.out + right, runs.left, left);
    } else {
        sort_merge_serial(*order, runs);
    }
}

static int merge_parallel(void *arg)
{
    const struct merge_job *job = arg;
    const struct sort_merge *runs = &job->runs;
    size_t bytes = (runs->left_end - runs->left) + (runs->right_end - runs->right);

    if (weir_cancelled())
        return -ECANCELED;
    if (bytes <= SORT_MERGE_LEAF * job->order->size) {
        merge_leaf(job->order, *runs);
        return 0;
    }
    struct merge_job halves[2];
    merge_split(job, halves);
    return weir_both(merge_parallel, &halves[0], merge_parallel, &halves[1]);
}

/* ---- Sorting ---- */

struct sort_piece {
    const struct sort_order *order;
    char *array, *scratch;
    size_t bytes;
    bool to_scratch; /* the side that its parent will merge from */
    bool in_scratch; /* the side that it is on; a piece that is in order already does not move */
};

static char *piece_side(const struct sort_piece *piece, bool scratch)
{
    return scratch ? piece->scratch : piece->array;
}

static void piece_move(struct sort_piece *piece, bool to_scratch)
{
    if (piece->in_scratch != to_scratch)
        memcpy(piece_side(piece, to_scratch), piece_side(piece, !to_scratch), piece->bytes);
    piece->in_scratch = to_scratch;
}

/* Whether each element is in order with the next, or else each is strictly out of order. */
static bool piece_is_run(const struct sort_piece *piece, bool in_order)
{
    size_t size = piece->order->size;

    for (size_t at = size; at < piece->bytes; at += size)
        if (sort_in_order(piece->order, piece->array + at - size, piece->array + at) != in_order)
            return false;
    return true;
}

static void piece_sort_leaf(struct sort_piece *piece)
{
    size_t size = piece->order->size;

    if (piece_is_run(piece, true))
        return;
    if (piece_is_run(piece, false)) {
        for (size_t at = 0; at < piece->bytes; at += size)
            memcpy(piece->scratch + at, piece->array + piece->bytes - at - size, size);
        piece->in_scratch = true;
        piece_move(piece, piece->to_scratch);
        return;
    }
    sort_serial(piece->order, piece->array, piece->scratch, piece->bytes,
                piece_side(piece, piece->to_scratch));
    piece->in_scratch = piece->to_scratch;
}

static void piece_split(const struct sort_piece *piece, struct sort_piece halves[2])
{
    size_t leaf = SORT_LEAF * piece->order->size;
    size_t cut = ((piece->bytes - 1) / leaf + 1) / 2 * leaf;

    halves[0] = halves[1] = *piece;
    halves[0].to_scratch = halves[1].to_scratch = !piece->to_scratch;
    halves[0].bytes = cut;
    halves[1].bytes -= cut;
    halves[1].array += cut;
    halves[1].scratch += cut;
}

static int piece_merge(struct sort_piece *piece, struct sort_piece halves[2])
{
    const char *seam = halves[1].array;

    if (!halves[0].in_scratch && !halves[1].in_scratch &&
        sort_in_order(piece->order, seam - piece->order->size, seam))
        return 0;

    piece_move(&halves[0], !piece->to_scratch);
    piece_move(&halves[1], !piece->to_scratch);
    const char *from = piece_side(piece, !piece->to_scratch), *middle = from + halves[0].bytes;
    struct merge_job job = {
        .order = piece->order,
        .runs = {from, middle, middle, from + piece->bytes, piece_side(piece, piece->to_scratch)},
    };
    int status = merge_parallel(&job);
    piece->in_scratch = status == 0 && piece->to_scratch;
    return status;
}

/* After an error, the piece is in the array. */
static int piece_sort(void *arg)
{
    struct sort_piece *piece = arg;

    if (weir_cancelled())
        return -ECANCELED;
    if (piece->bytes <= SORT_LEAF * piece->order->size) {
        piece_sort_leaf(piece);
        return 0;
    }
    struct sort_piece halves[2];
    piece_split(piece, halves);
    int status = weir_both(piece_sort, &halves[0], piece_sort, &halves[1]);
    if (status == 0)
        status = piece_merge(piece, halves);
    if (status != 0) {
        piece_move(&halves[0], false);
        piece_move(&halves[1], false);
    }
    return status;
}

int sort_parallel(const struct sort_order *order, char *array, size_t count)
{
    /* The comparator sees elements in the scratch, so align it for any type of this size. */
    _Alignas(SORT_LARGEST_DIRECT) char small[SORT_STACK_SCRATCH];
    void *large = NULL;
    struct sort_piece whole = {.order = order, .array = array, .bytes = count * order->size};

    if (whole.bytes > sizeof small && posix_memalign(&large, SORT_LARGEST_DIRECT, whole.bytes) != 0)
        return -ENOMEM;
    whole.scratch = large ? large : small;
    int status = piece_sort(&whole);
    FORBID_UNWINDING();
    free(large);
    return status;
}
