// weir/merge_sort.hpp: the fork-join merge sort behind weir::sort, with its comparator
// inlined. It copies elements between the array and a scratch buffer of the same size. Each piece
// has all its elements on one side, and a merge only reads its source, so an exception loses
// nothing.
#ifndef WEIR_MERGE_SORT_HPP
#define WEIR_MERGE_SORT_HPP

#include "both.hpp"
#include "wait.hpp"

#include <cstddef>
#include <cstring>

namespace weir
{

namespace detail
{

// `Element` must be harmless to copy as bytes, and to drop.
template <class Element, class Less> class merge_sort
{
  public:
    explicit merge_sort(Less &less) noexcept : less_(less)
    {
    }

    void sort(Element *array, Element *scratch, size_t count)
    {
        piece whole{array, scratch, count, false, false};
        failed_.check(sort_piece(whole), "weir::sort");
    }

  private:
    static constexpr size_t leaf_size = 1024; // a power of two, so that its merges are all even
    static constexpr size_t merge_leaf_size = 8192;

    struct runs {
        Element *left, *left_end, *right, *right_end, *out;
    };

    struct piece {
        Element *array, *scratch;
        size_t count;
        bool to_scratch; // the side that its parent will merge from
        bool in_scratch; // the side that it is on; a piece that is in order already does not move

        Element *side(bool is_scratch) const noexcept
        {
            return is_scratch ? scratch : array;
        }

        void move_to(bool is_scratch) noexcept
        {
            if (in_scratch != is_scratch)
                copy(side(in_scratch), side(in_scratch) + count, side(is_scratch));
            in_scratch = is_scratch;
        }
    };

    static Element *copy(const Element *from, const Element *end, Element *to) noexcept
    {
        std::memcpy(static_cast<void *>(to), from, length(from, end) * sizeof(Element));
        return to + (end - from);
    }

    static size_t length(const Element *from, const Element *end) noexcept
    {
        return static_cast<size_t>(end - from);
    }

    static size_t smaller(size_t one, size_t other) noexcept
    {
        return one < other ? one : other;
    }

    bool is_less(Element &one, Element &other)
    {
        return static_cast<bool>(less_(one, other));
    }

    // Arithmetic, because a compiler may turn a conditional into a branch, and that would be
    // mispredicted half the time.
    static void put_either(Element *to, const Element *one, const Element *other, bool is_other)
    {
        if constexpr (sizeof(Element) <= sizeof(uint64_t)) {
            uint64_t first = 0, second = 0;
            std::memcpy(&first, one, sizeof(Element));
            std::memcpy(&second, other, sizeof(Element));
            first ^= (first ^ second) & -uint64_t{is_other};
            std::memcpy(static_cast<void *>(to), &first, sizeof(Element));
        } else {
            const Element *chosen = one + ((other - one) & -ptrdiff_t{is_other});
            std::memcpy(static_cast<void *>(to), chosen, sizeof(Element));
        }
    }

    // Moves `count` elements from each end at once, so that the processor overlaps the two chains
    // of comparisons. It needs no bounds check if neither run is shorter. Returns what is left.
    [[gnu::always_inline]] runs merge_ends(const runs &merge, size_t count)
    {
        Element *left = merge.left, *left_end = merge.left_end;
        Element *right = merge.right, *right_end = merge.right_end;
        Element *front = merge.out, *stop = front + count;
        Element *back = front + (left_end - left) + (right_end - right);
        do {
            bool takes_right = is_less(*right, *left);
            bool takes_left = is_less(right_end[-1], left_end[-1]);
            put_either(front++, left, right, takes_right);
            put_either(--back, right_end - 1, left_end - 1, takes_left);
            right += takes_right;
            left += !takes_right;
            left_end -= takes_left;
            right_end -= !takes_left;
        } while (front < stop);
        return {left, left_end, right, right_end, stop};
    }

    void merge_serially(runs merge)
    {
        while (merge.left < merge.left_end && merge.right < merge.right_end) {
            runs rest = merge_ends(merge, smaller(length(merge.left, merge.left_end),
                                                  length(merge.right, merge.right_end)));
            // Both ends took one element, so the comparator contradicts itself. Any order will do.
            if (rest.left > rest.left_end || rest.right > rest.right_end)
                break;
            merge = rest;
        }
        copy(merge.right, merge.right_end, copy(merge.left, merge.left_end, merge.out));
    }

    // Runs that do not overlap, as in nearly sorted or reversed input, need only be copied.
    void merge_leaf(const runs &merge)
    {
        if (merge.left == merge.left_end || merge.right == merge.right_end ||
            !is_less(*merge.right, merge.left_end[-1]))
            copy(merge.right, merge.right_end, copy(merge.left, merge.left_end, merge.out));
        else if (is_less(merge.right_end[-1], *merge.left))
            copy(merge.left, merge.left_end, copy(merge.right, merge.right_end, merge.out));
        else
            merge_serially(merge);
    }

    // How many of the first `half` elements of the output come from the left run.
    size_t count_from_left(const runs &merge, size_t half)
    {
        size_t low = half - smaller(half, length(merge.right, merge.right_end));
        size_t high = smaller(length(merge.left, merge.left_end), half);
        while (low < high) {
            size_t guess = low + (high - low) / 2;
            if (is_less(merge.right[half - guess - 1], merge.left[guess]))
                high = guess;
            else
                low = guess + 1;
        }
        return low;
    }

    // Each of these steps returns a status, and is skipped once another has thrown.
    template <class Step> int attempt(Step &&step) noexcept
    {
        return failed_.is_set() ? threw : weir_cancelled() ? -ECANCELED : failed_.guard(step);
    }

    int merge_in_parallel(const runs &merge) noexcept
    {
        return attempt([&] {
            size_t count =
                length(merge.left, merge.left_end) + length(merge.right, merge.right_end);
            if (count <= merge_leaf_size) {
                merge_leaf(merge);
                return 0;
            }
            size_t half = count / 2, from_left = count_from_left(merge, half);
            runs lower = merge, upper = merge;
            lower.left_end = upper.left = merge.left + from_left;
            lower.right_end = upper.right = merge.right + (half - from_left);
            upper.out += half;
            auto statuses = both([&] { return merge_in_parallel(lower); },
                                 [&] { return merge_in_parallel(upper); });
            return statuses.first != 0 ? statuses.first : statuses.second;
        });
    }

    // Merges each run of `width` elements with the next, onto the other side.
    void merge_pass(piece &leaf, size_t width)
    {
        Element *from = leaf.side(leaf.in_scratch), *to = leaf.side(!leaf.in_scratch);
        Element *end = from + leaf.count;
        // The two ends of an even merge meet exactly, unless the comparator contradicts itself.
        for (; length(from, end) >= 2 * width; from += 2 * width, to += 2 * width) {
            runs rest = merge_ends({from, from + width, from + width, from + 2 * width, to}, width);
            if (rest.left != rest.left_end)
                copy(from, from + 2 * width, to);
        }
        Element *middle = from + smaller(width, length(from, end));
        merge_serially({from, middle, middle, end, to});
        leaf.in_scratch = !leaf.in_scratch;
    }

    void sort_pairs(piece &leaf)
    {
        size_t at = 0;
        for (Element *array = leaf.array, *scratch = leaf.scratch; at + 1 < leaf.count; at += 2) {
            bool swaps = is_less(array[at + 1], array[at]);
            put_either(scratch + at, array + at, array + at + 1, swaps);
            put_either(scratch + at + 1, array + at + 1, array + at, swaps);
        }
        copy(leaf.array + at, leaf.array + leaf.count, leaf.scratch + at);
        leaf.in_scratch = true;
    }

    // Whether each element is less than the one before it, or else none is.
    bool is_run(const piece &leaf, bool falls)
    {
        for (size_t at = 1; at < leaf.count; at++) {
            if (is_less(leaf.array[at], leaf.array[at - 1]) != falls)
                return false;
        }
        return true;
    }

    void sort_leaf(piece &leaf)
    {
        if (is_run(leaf, false))
            return;
        if (is_run(leaf, true)) {
            for (size_t at = 0; at < leaf.count; at++)
                copy(leaf.array + at, leaf.array + at + 1, leaf.scratch + (leaf.count - 1 - at));
            leaf.in_scratch = true;
        } else {
            sort_pairs(leaf);
            for (size_t width = 2; width < leaf.count; width *= 2)
                merge_pass(leaf, width);
        }
        leaf.move_to(leaf.to_scratch);
    }

    int merge_pieces(piece &whole, piece &lower, piece &upper)
    {
        if (!lower.in_scratch && !upper.in_scratch && !is_less(upper.array[0], upper.array[-1]))
            return 0;
        lower.move_to(!whole.to_scratch);
        upper.move_to(!whole.to_scratch);
        Element *from = whole.side(!whole.to_scratch), *middle = from + lower.count;
        int status = merge_in_parallel(
            {from, middle, middle, from + whole.count, whole.side(whole.to_scratch)});
        whole.in_scratch = status == 0 && whole.to_scratch;
        return status;
    }

    // After an error, the piece is in the array.
    int sort_piece(piece &whole) noexcept
    {
        if (whole.count <= leaf_size) {
            int status = attempt([&] {
                sort_leaf(whole);
                return 0;
            });
            if (status != 0)
                whole.move_to(false);
            return status;
        }
        size_t cut = ((whole.count - 1) / leaf_size + 1) / 2 * leaf_size;
        piece lower{whole.array, whole.scratch, cut, !whole.to_scratch, false};
        piece upper{whole.array + cut, whole.scratch + cut, whole.count - cut, !whole.to_scratch,
                    false};
        int status = attempt([&] {
            auto statuses =
                both([&] { return sort_piece(lower); }, [&] { return sort_piece(upper); });
            if (statuses.first != 0 || statuses.second != 0)
                return statuses.first != 0 ? statuses.first : statuses.second;
            return merge_pieces(whole, lower, upper);
        });
        if (status != 0) {
            lower.move_to(false);
            upper.move_to(false);
        }
        return status;
    }

    Less &less_;
    failure failed_;
};

} // namespace detail

} // namespace weir

#endif
