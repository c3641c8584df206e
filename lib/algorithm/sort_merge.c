/* sort_merge.c: a fork-join merge sort. */
#include "algorithm/blocks.h"
#include "algorithm/sort.h"

/* ---- Merging ---- */

struct merge_job {
    const struct sorter *sorter;
    struct weir_merge_ runs;
};

/* Cuts a merge in two at the middle of its output, which halves it whatever the comparator says. */
static void merge_split(const struct merge_job *job, struct merge_job halves[2])
{
    const struct weir_merge_ *runs = &job->runs;
    size_t size = job->sorter->order.size;
    size_t left = (runs->left_end - runs->left) / size;
    size_t right = (runs->right_end - runs->right) / size;
    size_t half = (left + right) / 2;

    /* Search for how many elements of the first half come from the left run. */
    size_t low = half > right ? half - right : 0, high = MINIMUM(left, half);
    while (low < high) {
        size_t guess = low + (high - low) / 2;
        if (sort_in_order(&job->sorter->order, runs->left + guess * size,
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
static void merge_leaf(const struct sorter *sorter, struct weir_merge_ runs)
{
    const struct weir_order_ *order = &sorter->order;
    size_t left = runs.left_end - runs.left, right = runs.right_end - runs.right;

    if (left == 0 || right == 0 || sort_in_order(order, runs.left_end - order->size, runs.right)) {
        memcpy(runs.out, runs.left, left);
        memcpy(runs.out + left, runs.right, right);
    } else if (!sort_in_order(order, runs.left, runs.right_end - order->size)) {
        memcpy(runs.out, runs.right, right);
        memcpy(runs.out + right, runs.left, left);
    } else {
        sorter->kernels->merge(order, &runs);
    }
}

static int merge_parallel(void *arg)
{
    const struct merge_job *job = arg;
    const struct weir_merge_ *runs = &job->runs;
    size_t bytes = (runs->left_end - runs->left) + (runs->right_end - runs->right);

    if (weir_cancelled())
        return -ECANCELED;
    if (bytes <= job->sorter->job_size * job->sorter->order.size) {
        merge_leaf(job->sorter, *runs);
        return 0;
    }
    struct merge_job halves[2];
    merge_split(job, halves);
    return weir_both(merge_parallel, &halves[0], merge_parallel, &halves[1]);
}

/* ---- Sorting ---- */

struct sort_piece {
    const struct sorter *sorter;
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
        blocks_copy(piece_side(piece, to_scratch), piece_side(piece, !to_scratch), piece->bytes);
    piece->in_scratch = to_scratch;
}

static size_t piece_leaf_bytes(const struct sort_piece *piece)
{
    return piece->sorter->job_size / SORT_LEAF_DEPTH * piece->sorter->order.size;
}

static void piece_sort_leaf(struct sort_piece *piece)
{
    const struct weir_order_ *order = &piece->sorter->order;
    const struct weir_sort_kernels_ *kernels = piece->sorter->kernels;

    if (kernels->is_run(order, piece->array, piece->bytes, false))
        return;
    if (kernels->is_run(order, piece->array, piece->bytes, true)) {
        blocks_reverse(piece->array, piece->bytes / order->size, order->size);
        return;
    }
    kernels->sort(order, piece->array, piece->scratch, piece->bytes,
                  piece_side(piece, piece->to_scratch));
    piece->in_scratch = piece->to_scratch;
}

static void piece_split(const struct sort_piece *piece, struct sort_piece halves[2])
{
    size_t leaf = piece_leaf_bytes(piece);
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
        sort_in_order(&piece->sorter->order, seam - piece->sorter->order.size, seam))
        return 0;

    piece_move(&halves[0], !piece->to_scratch);
    piece_move(&halves[1], !piece->to_scratch);
    const char *from = piece_side(piece, !piece->to_scratch), *middle = from + halves[0].bytes;
    struct merge_job job = {
        .sorter = piece->sorter,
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
    if (piece->bytes <= piece_leaf_bytes(piece)) {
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

int sort_by_merging(const struct sorter *sorter, char *array, char *scratch, size_t count)
{
    return piece_sort(
        &(struct sort_piece){sorter, array, scratch, count * sorter->order.size, false, false});
}
