/* sort_radix.c: weir_sort_by_key, a stable radix sort that looks at no more bits than it must.
 *
 * Digits are taken from a key's distance above the least in its pile, so bits that the whole pile
 * shares cost nothing. A large pile is dealt by its top digit, in parallel. One that fits the cache
 * is sorted by enough top bits to tell nearly all its keys apart, and insertion does the rest. */
#include "algorithm/blocks.h"
#include "algorithm/sort_key.h"
#include "platform/lock.h"

enum { RADIX_SMALL_PILE = SORT_BLOCK_BYTES / sizeof(uint64_t) };

struct pile {
    struct key_layout layout;
    char *array, *scratch;
    size_t count;
    bool in_scratch;
};

static char *pile_side(const struct pile *pile, bool scratch)
{
    return scratch ? pile->scratch : pile->array;
}

static char *pile_element(const struct pile *pile, size_t index)
{
    return pile_side(pile, pile->in_scratch) + index * pile->layout.size;
}

static struct pile pile_part(const struct pile *pile, size_t begin, size_t end, bool in_scratch)
{
    size_t start = begin * pile->layout.size;
    return (struct pile){pile->layout, pile->array + start, pile->scratch + start, end - begin,
                         in_scratch};
}

static void pile_bring_home(struct pile *pile)
{
    if (pile->in_scratch)
        blocks_copy(pile->array, pile->scratch, pile->count * pile->layout.size);
    pile->in_scratch = false;
}

static unsigned bits_needed(uint64_t number)
{
    return number ? 64 - (unsigned)__builtin_clzll(number) : 0;
}

/* ---- A small pile ---- */

/* Out of line, so that the counts are not on the stack during a recursion. */
static NOINLINE void pile_pass(struct pile *pile, struct key_digit digit)
{
    size_t places[1 << RADIX_DIGIT_BITS];
    memset(places, 0, (digit.mask + 1) * sizeof *places);
    keys_tally(pile->layout, pile_element(pile, 0), pile->count, digit, places);
    for (size_t bucket = 0, place = 0; bucket <= digit.mask; bucket++) {
        size_t count = places[bucket];
        places[bucket] = place;
        place += count;
    }
    keys_scatter(pile->layout, pile_element(pile, 0), pile_side(pile, !pile->in_scratch),
                 pile->count, digit, places);
    pile->in_scratch = !pile->in_scratch;
}

static void pile_sort_within(struct pile pile, struct key_span span);

static void pile_sort_small(struct pile pile)
{
    pile_sort_within(pile, keys_span(pile.layout, pile_element(&pile, 0), pile.count));
}

static bool pile_are_tied(const struct pile *pile, struct key_digit top, size_t one, size_t other)
{
    return (key_ordinal(pile->layout, pile_element(pile, one)) - top.least) >> top.shift ==
           (key_ordinal(pile->layout, pile_element(pile, other)) - top.least) >> top.shift;
}

/* For a pile that is in order by its top bits. A crowd that ties in those is a pile of its own. */
static void pile_break_ties(const struct pile *pile, struct key_digit top)
{
    for (size_t at = 1;
         (at = keys_insert(pile->layout, pile->array, at, pile->count)) < pile->count;) {
        size_t begin = at, end = at + 1;
        while (begin > 0 && pile_are_tied(pile, top, begin - 1, at))
            begin--;
        while (end < pile->count && pile_are_tied(pile, top, end, at))
            end++;
        pile_sort_small(pile_part(pile, begin, end, false));
        at = end;
    }
}

/* The span need not be the narrowest that holds the keys. */
static void pile_sort_within(struct pile pile, struct key_span span)
{
    unsigned bits = bits_needed(span.most - span.least);
    unsigned wanted = MINIMUM(bits_needed(pile.count - 1) + RADIX_EXTRA_BITS, bits);
    unsigned passes =
        pile.count > KEYS_MOST_PASSED ? (wanted + RADIX_DIGIT_BITS - 1) / RADIX_DIGIT_BITS : 0;
    /* Take more bits in the same passes, if that is all of them or the pile hides their counts. */
    if (bits <= passes * RADIX_DIGIT_BITS || pile.count >= 4 << RADIX_DIGIT_BITS)
        wanted = MINIMUM(bits, passes * RADIX_DIGIT_BITS);
    struct key_digit top = {span.least, bits - wanted, 0}, digit = top;
    for (unsigned left = passes; left > 0; left--) {
        unsigned width = (bits - digit.shift) / left;
        digit.mask = (1U << width) - 1;
        pile_pass(&pile, digit);
        digit.shift += width;
    }
    pile_bring_home(&pile);
    if (top.shift > 0 || (passes == 0 && bits > 0))
        pile_break_ties(&pile, top);
}

/* ---- A large pile ---- */

struct large_pile {
    struct pile pile;
    struct lock lock;
    struct key_span span; /* under the lock */
    struct key_digit digit;
};

static int pile_sort(struct pile pile, const struct key_span *bounds);

static int large_pile_measure(size_t begin, size_t end, void *arg)
{
    struct large_pile *large = arg;
    if (weir_cancelled())
        return -ECANCELED;
    struct key_span span =
        keys_span(large->pile.layout, pile_element(&large->pile, begin), end - begin);
    lock_acquire(&large->lock);
    large->span.least = MINIMUM(large->span.least, span.least);
    large->span.most = MAXIMUM(large->span.most, span.most);
    lock_release(&large->lock);
    return 0;
}

static void large_pile_tally(size_t begin, size_t end, size_t *counts, void *arg)
{
    const struct large_pile *large = arg;
    keys_tally(large->pile.layout, pile_element(&large->pile, begin), end - begin, large->digit,
               counts);
}

static void large_pile_scatter(size_t begin, size_t end, size_t *places, void *arg)
{
    const struct large_pile *large = arg;
    const struct pile *pile = &large->pile;
    keys_scatter(pile->layout, pile_element(pile, begin), pile_side(pile, !pile->in_scratch),
                 end - begin, large->digit, places);
}

static int large_pile_finish(size_t bucket, size_t begin, size_t end, void *arg)
{
    const struct large_pile *large = arg;
    struct pile part = pile_part(&large->pile, begin, end, !large->pile.in_scratch);
    struct key_digit digit = large->digit;
    if (digit.shift == 0) {
        pile_bring_home(&part);
        return 0;
    }
    uint64_t least = digit.least + ((uint64_t)bucket << digit.shift);
    uint64_t most = least + MINIMUM((UINT64_C(1) << digit.shift) - 1, large->span.most - least);
    return pile_sort(part, &(struct key_span){least, most});
}

static void large_pile_abandon(void *large)
{
    pile_bring_home(&((struct large_pile *)large)->pile);
}

static int pile_sort_large(struct pile pile)
{
    struct large_pile large = {.pile = pile, .span = {UINT64_MAX, 0}};
    int status = blocks_visit(pile.count, RADIX_SMALL_PILE, large_pile_measure, &large);
    if (status || large.span.least == large.span.most) {
        pile_bring_home(&pile);
        return status;
    }
    /* Even buckets are then at most half of a small pile. */
    unsigned enough = bits_needed(pile.count / RADIX_SMALL_PILE) + 1;
    unsigned bits = bits_needed(large.span.most - large.span.least);
    unsigned width =
        MINIMUM(MAXIMUM(enough, RADIX_DIGIT_BITS - 1U), (unsigned)RADIX_WIDEST_DIGIT_BITS);
    width = bits <= RADIX_WIDEST_DIGIT_BITS ? bits : width;
    large.digit = (struct key_digit){large.span.least, bits - width, (1U << width) - 1};
    return deal_run(&(struct deal){
        .count = pile.count,
        .buckets = (size_t)1 << width,
        .block_length = MAXIMUM(pile.count / RADIX_MOST_BLOCKS, (size_t)RADIX_SMALL_PILE / 2),
        .tally = large_pile_tally,
        .scatter = large_pile_scatter,
        .finish = large_pile_finish,
        .abandon = large_pile_abandon,
        .arg = &large});
}

/* Bounds that are known spare a pass, unless its ends hint that the keys fill little of them. */
static bool pile_fills(const struct pile *pile, const struct key_span *bounds)
{
    uint64_t first = key_ordinal(pile->layout, pile_element(pile, 0));
    uint64_t last = key_ordinal(pile->layout, pile_element(pile, pile->count - 1));
    return MAXIMUM(first, last) - MINIMUM(first, last) > (bounds->most - bounds->least) >>
           RADIX_EXTRA_BITS;
}

static int pile_sort(struct pile pile, const struct key_span *bounds)
{
    if (weir_cancelled()) {
        pile_bring_home(&pile);
        return -ECANCELED;
    }
    if (pile.count > RADIX_SMALL_PILE)
        return pile_sort_large(pile);
    if (bounds && pile_fills(&pile, bounds))
        pile_sort_within(pile, *bounds);
    else
        pile_sort_small(pile);
    return 0;
}

int sort_by_digits(struct key_layout layout, char *array, char *scratch, size_t count)
{
    static const struct weir_sort_kernels_ kernels = {.is_run = keys_are_run};
    struct sorter sorter = {{keys_compare, &layout, layout.size}, &kernels, RADIX_SMALL_PILE};
    int status = sort_if_run(&sorter, array, count);
    return status == SORT_NOT_A_RUN
               ? pile_sort((struct pile){layout, array, scratch, count, false}, NULL)
               : status;
}
