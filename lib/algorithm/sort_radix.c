/* sort_radix.c: weir_sort_by_key, a stable radix sort that looks at no more bits than it must.
 *
 * Digits are taken from a key's distance above the least in its bucket, so bits that the whole
 * bucket shares cost nothing. A large bucket is distributed by its top digit, in parallel. One that
 * fits the cache is sorted by enough top bits to tell nearly all its keys apart, and insertion does
 * the rest. */
#include "algorithm/blocks.h"
#include "algorithm/sort_key.h"
#include "platform/lock.h"

enum { RADIX_SMALL_BUCKET = SORT_BLOCK_BYTES / sizeof(uint64_t) };

struct bucket {
    struct key_layout layout;
    char *array, *scratch;
    size_t count;
    bool in_scratch;
};

static char *bucket_side(const struct bucket *bucket, bool scratch)
{
    return scratch ? bucket->scratch : bucket->array;
}

static char *bucket_element(const struct bucket *bucket, size_t index)
{
    return bucket_side(bucket, bucket->in_scratch) + index * bucket->layout.size;
}

static struct bucket bucket_part(const struct bucket *bucket, size_t begin, size_t end,
                                 bool in_scratch)
{
    size_t start = begin * bucket->layout.size;
    return (struct bucket){bucket->layout, bucket->array + start, bucket->scratch + start,
                           end - begin, in_scratch};
}

static void bucket_move_to_array(struct bucket *bucket)
{
    if (bucket->in_scratch)
        blocks_copy(bucket->array, bucket->scratch, bucket->count * bucket->layout.size);
    bucket->in_scratch = false;
}

static unsigned bits_needed(uint64_t number)
{
    return number ? 64 - (unsigned)__builtin_clzll(number) : 0;
}

/* ---- A small bucket ---- */

/* Out of line, so that the counts are not on the stack during a recursion. */
static NOINLINE void bucket_pass(struct bucket *bucket, struct key_digit digit)
{
    size_t places[1 << RADIX_DIGIT_BITS];
    memset(places, 0, (digit.mask + 1) * sizeof *places);
    keys_tally(bucket->layout, bucket_element(bucket, 0), bucket->count, digit, places);
    for (size_t value = 0, place = 0; value <= digit.mask; value++) {
        size_t count = places[value];
        places[value] = place;
        place += count;
    }
    keys_scatter(bucket->layout, bucket_element(bucket, 0),
                 bucket_side(bucket, !bucket->in_scratch), bucket->count, digit, places);
    bucket->in_scratch = !bucket->in_scratch;
}

static void bucket_sort_within(struct bucket bucket, struct key_span span);

static void bucket_sort_small(struct bucket bucket)
{
    bucket_sort_within(bucket, keys_span(bucket.layout, bucket_element(&bucket, 0), bucket.count));
}

static bool bucket_are_tied(const struct bucket *bucket, struct key_digit top, size_t one,
                            size_t other)
{
    return (key_ordinal(bucket->layout, bucket_element(bucket, one)) - top.least) >> top.shift ==
           (key_ordinal(bucket->layout, bucket_element(bucket, other)) - top.least) >> top.shift;
}

/* For a bucket that is in order by its top bits. Keys that tie in those are a bucket of their own.
 */
static void bucket_break_ties(const struct bucket *bucket, struct key_digit top)
{
    for (size_t at = 1;
         (at = keys_insert(bucket->layout, bucket->array, at, bucket->count)) < bucket->count;) {
        size_t begin = at, end = at + 1;
        while (begin > 0 && bucket_are_tied(bucket, top, begin - 1, at))
            begin--;
        while (end < bucket->count && bucket_are_tied(bucket, top, end, at))
            end++;
        bucket_sort_small(bucket_part(bucket, begin, end, false));
        at = end;
    }
}

/* The span need not be the narrowest that holds the keys. */
static void bucket_sort_within(struct bucket bucket, struct key_span span)
{
    unsigned bits = bits_needed(span.most - span.least);
    unsigned wanted = MINIMUM(bits_needed(bucket.count - 1) + RADIX_EXTRA_BITS, bits);
    unsigned passes =
        bucket.count > KEYS_MOST_PASSED ? (wanted + RADIX_DIGIT_BITS - 1) / RADIX_DIGIT_BITS : 0;
    /* Take more bits in the same passes, if that is all of them or the bucket hides their counts.
     */
    if (bits <= passes * RADIX_DIGIT_BITS || bucket.count >= 4 << RADIX_DIGIT_BITS)
        wanted = MINIMUM(bits, passes * RADIX_DIGIT_BITS);
    struct key_digit top = {span.least, bits - wanted, 0}, digit = top;
    for (unsigned left = passes; left > 0; left--) {
        unsigned width = (bits - digit.shift) / left;
        digit.mask = (1U << width) - 1;
        bucket_pass(&bucket, digit);
        digit.shift += width;
    }
    bucket_move_to_array(&bucket);
    if (top.shift > 0 || (passes == 0 && bits > 0))
        bucket_break_ties(&bucket, top);
}

/* ---- A large bucket ---- */

struct large_bucket {
    struct bucket bucket;
    struct lock lock;
    struct key_span span; /* under the lock */
    struct key_digit digit;
};

static int bucket_sort(struct bucket bucket, const struct key_span *bounds);

static int large_bucket_measure(size_t begin, size_t end, void *arg)
{
    struct large_bucket *large = arg;
    if (weir_cancelled())
        return -ECANCELED;
    struct key_span span =
        keys_span(large->bucket.layout, bucket_element(&large->bucket, begin), end - begin);
    lock_acquire(&large->lock);
    large->span.least = MINIMUM(large->span.least, span.least);
    large->span.most = MAXIMUM(large->span.most, span.most);
    lock_release(&large->lock);
    return 0;
}

static void large_bucket_tally(size_t begin, size_t end, size_t *counts, void *arg)
{
    const struct large_bucket *large = arg;
    keys_tally(large->bucket.layout, bucket_element(&large->bucket, begin), end - begin,
               large->digit, counts);
}

static void large_bucket_scatter(size_t begin, size_t end, size_t *places, void *arg)
{
    const struct large_bucket *large = arg;
    const struct bucket *bucket = &large->bucket;
    keys_scatter(bucket->layout, bucket_element(bucket, begin),
                 bucket_side(bucket, !bucket->in_scratch), end - begin, large->digit, places);
}

static int large_bucket_finish(size_t value, size_t begin, size_t end, void *arg)
{
    const struct large_bucket *large = arg;
    struct bucket part = bucket_part(&large->bucket, begin, end, !large->bucket.in_scratch);
    struct key_digit digit = large->digit;
    if (digit.shift == 0) {
        bucket_move_to_array(&part);
        return 0;
    }
    uint64_t least = digit.least + ((uint64_t)value << digit.shift);
    uint64_t most = least + MINIMUM((UINT64_C(1) << digit.shift) - 1, large->span.most - least);
    return bucket_sort(part, &(struct key_span){least, most});
}

static void large_bucket_abandon(void *large)
{
    bucket_move_to_array(&((struct large_bucket *)large)->bucket);
}

/* If the first few keys cover half of the type's range, a pass over the rest would save no bit. */
static int large_bucket_find_span(struct large_bucket *large)
{
    const struct bucket *bucket = &large->bucket;
    uint64_t greatest =
        key_width(bucket->layout.type) == sizeof(uint32_t) ? UINT32_MAX : UINT64_MAX;
    large->span = keys_span(bucket->layout, bucket_element(bucket, 0), SORT_SMALLEST_JOB);
    if (large->span.most - large->span.least <= greatest / 2)
        return blocks_visit(bucket->count, RADIX_SMALL_BUCKET, large_bucket_measure, large);
    large->span = (struct key_span){0, greatest};
    return 0;
}

static int bucket_sort_large(struct bucket bucket)
{
    struct large_bucket large = {.bucket = bucket};
    int status = large_bucket_find_span(&large);
    if (status || large.span.least == large.span.most) {
        bucket_move_to_array(&bucket);
        return status;
    }
    /* With even keys, each part is then at most half of a small bucket. */
    unsigned enough = bits_needed(bucket.count / RADIX_SMALL_BUCKET) + 1;
    unsigned bits = bits_needed(large.span.most - large.span.least);
    unsigned width =
        MINIMUM(MAXIMUM(enough, RADIX_DIGIT_BITS - 1U), (unsigned)RADIX_WIDEST_DIGIT_BITS);
    width = bits <= RADIX_WIDEST_DIGIT_BITS ? bits : width;
    large.digit = (struct key_digit){large.span.least, bits - width, (1U << width) - 1};
    return distribution_run(&(struct distribution){
        .count = bucket.count,
        .buckets = (size_t)1 << width,
        .block_length = MAXIMUM(bucket.count / FINEST_PARTS, (size_t)RADIX_SMALL_BUCKET / 2),
        .tally = large_bucket_tally,
        .scatter = large_bucket_scatter,
        .finish = large_bucket_finish,
        .abandon = large_bucket_abandon,
        .arg = &large});
}

/* Bounds that are known save a pass, unless its ends hint that the keys fill little of them. */
static bool bucket_fills(const struct bucket *bucket, const struct key_span *bounds)
{
    uint64_t first = key_ordinal(bucket->layout, bucket_element(bucket, 0));
    uint64_t last = key_ordinal(bucket->layout, bucket_element(bucket, bucket->count - 1));
    return MAXIMUM(first, last) - MINIMUM(first, last) > (bounds->most - bounds->least) >>
           RADIX_EXTRA_BITS;
}

static int bucket_sort(struct bucket bucket, const struct key_span *bounds)
{
    if (weir_cancelled()) {
        bucket_move_to_array(&bucket);
        return -ECANCELED;
    }
    if (bucket.count > RADIX_SMALL_BUCKET)
        return bucket_sort_large(bucket);
    if (bounds && bucket_fills(&bucket, bounds))
        bucket_sort_within(bucket, *bounds);
    else
        bucket_sort_small(bucket);
    return 0;
}

int sort_by_digits(struct key_layout layout, char *array, char *scratch, size_t count)
{
    static const struct weir_sort_kernels_ kernels = {.is_run = keys_are_run};
    struct sorter sorter = {{keys_compare, &layout, layout.size}, &kernels, RADIX_SMALL_BUCKET};
    int status = sort_if_run(&sorter, array, count);
    return status == SORT_NOT_A_RUN
               ? bucket_sort((struct bucket){layout, array, scratch, count, false}, NULL)
               : status;
}
