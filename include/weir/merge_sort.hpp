// weir/merge_sort.hpp: the inner loops of weir::sort, with its comparator inlined. The library
// runs them in parallel. They only read their source, so an exception loses nothing.
#ifndef WEIR_MERGE_SORT_HPP
#define WEIR_MERGE_SORT_HPP

#include "error.hpp"

#include <cstddef>
#include <cstring>

namespace weir
{

namespace detail
{

// For the status of one of the library's sorts.
inline void check_sort(int status)
{
    if (status == -ENOMEM)
        throw std::bad_alloc();
    check(status, "weir::sort");
}

// A comparator of elements that only stand for others may offer to fetch those ahead of their use.
template <class Less, class = void> inline constexpr bool prefetches = false;
template <class Less>
inline constexpr bool prefetches<Less, std::void_t<typename Less::weir_prefetches_>> = true;

// `Element` must be harmless to copy as bytes, and to drop.
template <class Element, class Less> class merge_sort
{
  public:
    explicit merge_sort(Less &less) noexcept : less_(less)
    {
    }

    void sort(Element *array, size_t count)
    {
        static constexpr weir_sort_kernels_ kernels{check_run, sort_leaf, merge_runs, label_block};
        const weir_order_ order{compare, this, sizeof(Element)};
        int status = weir_sort_with_(array, count, &order, &kernels);
        failed_.check(has_failed_.load(std::memory_order_relaxed) ? -ECANCELED : 0, "weir::sort");
        check_sort(status);
    }

  private:
    // So many comparisons that do not depend on each other keep a processor busy.
    static constexpr size_t batch = 8;

    struct runs {
        Element *left, *left_end, *right, *right_end, *out;
    };

    // A comparator may take its elements by plain reference.
    static Element *elements(const void *bytes) noexcept
    {
        return static_cast<Element *>(const_cast<void *>(bytes));
    }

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
            if constexpr (prefetches<Less>) {
                if (length(front, stop) > 2 * batch) {
                    less_.prefetch(left[batch], left[2 * batch]);
                    less_.prefetch(right[batch], right[2 * batch]);
                    less_.prefetch(*(left_end - batch), *(left_end - 2 * batch));
                    less_.prefetch(*(right_end - batch), *(right_end - 2 * batch));
                }
            }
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

    // Merges each run of `width` elements with the next.
    void merge_pass(Element *from, Element *to, size_t count, size_t width)
    {
        Element *end = from + count;
        // The two ends of an even merge meet exactly, unless the comparator contradicts itself.
        for (; length(from, end) >= 2 * width; from += 2 * width, to += 2 * width) {
            runs rest = merge_ends({from, from + width, from + width, from + 2 * width, to}, width);
            if (rest.left != rest.left_end)
                copy(from, from + 2 * width, to);
        }
        Element *middle = from + smaller(width, length(from, end));
        merge_serially({from, middle, middle, end, to});
    }

    void sort_pairs(Element *from, Element *to, size_t count)
    {
        size_t at = 0;
        for (; at + 1 < count; at += 2) {
            bool swaps = is_less(from[at + 1], from[at]);
            put_either(to + at, from + at, from + at + 1, swaps);
            put_either(to + at + 1, from + at + 1, from + at, swaps);
        }
        copy(from + at, from + count, to + at);
    }

    // How many of the `count` elements after the first are less than the one before.
    size_t count_falls(Element *first, size_t count)
    {
        unsigned falls = 0;
#pragma GCC unroll 8
        for (size_t at = 0; at < count; at++)
            falls += is_less(first[at + 1], first[at]);
        return falls;
    }

    // A short array is looked at pair by pair, since each comparison may be slow. In a long run,
    // many pairs at a time let the compiler use vectors.
    bool is_run(Element *array, size_t count, bool falls)
    {
        constexpr size_t stride = batch * batch;
        size_t at = 0;
        while (at + 1 < count) {
            bool strides = at >= batch && at + stride < count;
            if (strides ? count_falls(array + at, stride) != (falls ? stride : 0)
                        : is_less(array[at + 1], array[at]) != falls)
                return false;
            at += strides ? stride : 1;
        }
        return true;
    }

    template <size_t Count>
    void label(Element *array, Element *splitters, size_t ways, unsigned char *labels)
    {
        size_t passed[Count] = {};
        for (size_t step = ways / 2; step > 0; step /= 2) {
#pragma GCC unroll 8
            for (size_t i = 0; i < Count; i++)
                passed[i] += step & -size_t{is_less(splitters[passed[i] + step - 1], array[i])};
        }
#pragma GCC unroll 8
        for (size_t i = 0; i < Count; i++)
            labels[i] = static_cast<unsigned char>(2 * passed[i] +
                                                   !is_less(array[i], splitters[passed[i]]));
    }

    // ---- The kernels. Once one has thrown, they all find everything in order, so the sort ends.
    // ----

    // Returns whether the step ran to its end.
    template <class Step> static bool attempt(void *arg, Step &&step) noexcept
    {
        auto &self = *static_cast<merge_sort *>(arg);
        if (self.has_failed_.load(std::memory_order_relaxed))
            return false;
        int status = self.failed_.guard([&] { return step(self), 0; });
        if (status != 0)
            self.has_failed_.store(true, std::memory_order_relaxed);
        return status == 0;
    }

    static int compare(const void *one, const void *other, void *arg) noexcept
    {
        bool goes_after = false;
        attempt(arg, [&](merge_sort &self) {
            goes_after = self.is_less(*elements(other), *elements(one));
        });
        return goes_after;
    }

    static bool check_run(const weir_order_ *order, const char *array, size_t bytes,
                          bool falls) noexcept
    {
        bool is_run = true;
        attempt(order->arg, [&](merge_sort &self) {
            is_run = self.is_run(elements(array), bytes / sizeof(Element), falls);
        });
        return is_run;
    }

    static void sort_leaf(const weir_order_ *order, char *array, char *scratch, size_t bytes,
                          char *target) noexcept
    {
        Element *from = elements(array), *to = elements(scratch);
        size_t count = bytes / sizeof(Element);
        attempt(order->arg, [&](merge_sort &self) {
            self.sort_pairs(from, to, count);
            std::swap(from, to);
            for (size_t width = 2; width < count; width *= 2, std::swap(from, to))
                self.merge_pass(from, to, count, width);
        });
        if (from != elements(target))
            copy(from, from + count, to);
    }

    static void merge_runs(const weir_order_ *order, const weir_merge_ *given) noexcept
    {
        const runs merge{elements(given->left), elements(given->left_end), elements(given->right),
                         elements(given->right_end), elements(given->out)};
        if (!attempt(order->arg, [&](merge_sort &self) { self.merge_serially(merge); }))
            copy(merge.right, merge.right_end, copy(merge.left, merge.left_end, merge.out));
    }

    static void label_block(const weir_order_ *order, const char *array, size_t count,
                            const char *splitters, size_t ways, unsigned char *labels) noexcept
    {
        auto label_all = [=](merge_sort &self) {
            size_t at = 0;
            for (; at + batch <= count; at += batch)
                self.template label<batch>(elements(array) + at, elements(splitters), ways,
                                           labels + at);
            for (; at < count; at++)
                self.template label<1>(elements(array) + at, elements(splitters), ways,
                                       labels + at);
        };
        if (!attempt(order->arg, label_all))
            std::memset(labels, 1, count);
    }

    Less &less_;
    failure failed_;
    std::atomic<bool> has_failed_{false}; // also by a cancellation, which `failed_` does not keep
};

} // namespace detail

} // namespace weir

#endif
