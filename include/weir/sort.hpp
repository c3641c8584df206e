// weir/sort.hpp: a stable parallel sort over random-access iterators.
#ifndef WEIR_SORT_HPP
#define WEIR_SORT_HPP

#include "both.hpp"
#include "loop.hpp"
#include "merge_sort.hpp"

#include <string>
#include <vector>

namespace weir
{

namespace detail
{

// Room for elements, none of which it makes or destroys. A little of it needs no allocation.
template <class Element> class buffer
{
  public:
    // NOLINTNEXTLINE(clang-analyzer-optin.cplusplus.UninitializedObject): it is only room
    explicit buffer(size_t count)
        : count_(count),
          large_(count > small_count ? std::allocator<Element>().allocate(count) : nullptr)
    {
    }
    buffer(const buffer &) = delete;
    buffer &operator=(const buffer &) = delete;
    ~buffer()
    {
        if (large_)
            std::allocator<Element>().deallocate(large_, count_);
    }

    Element *data() noexcept
    {
        return large_ ? large_ : static_cast<Element *>(static_cast<void *>(small_));
    }

  private:
    static constexpr size_t small_bytes = 1024, small_count = small_bytes / sizeof(Element);

    size_t count_;
    Element *large_;
    alignas(Element) unsigned char small_[small_bytes];
};

// Unlike is_trivially_copyable, this holds for a std::pair of numbers.
template <class Element>
inline constexpr bool sorts_as_bytes = std::is_trivially_copy_constructible_v<Element> &&
                                           std::is_trivially_destructible_v<Element> &&
                                       sizeof(Element) <= 64;

template <class Iterator, class Element> constexpr bool is_contiguous()
{
#ifdef __cpp_lib_concepts
    return std::contiguous_iterator<Iterator>;
#else
    return std::is_pointer_v<Iterator> ||
           (!std::is_same_v<Element, bool> &&
            std::is_same_v<Iterator, typename std::vector<Element>::iterator>);
#endif
}

// Whether weir_sort_by_key gives the same order.
template <class Element, class Less>
inline constexpr bool
    sorts_by_key = (std::is_integral_v<Element> || std::is_same_v<Element, float> ||
                    std::is_same_v<Element, double>)&&(sizeof(Element) == sizeof(uint32_t) ||
                                                       sizeof(Element) == sizeof(uint64_t)) &&
                   (std::is_same_v<std::remove_cv_t<Less>, std::less<>> ||
                    std::is_same_v<std::remove_cv_t<Less>, std::less<Element>>);

template <class Key> constexpr weir_key_type key_type()
{
    constexpr bool is_wide = sizeof(Key) == sizeof(uint64_t);
    if (std::is_floating_point_v<Key>)
        return is_wide ? WEIR_KEY_DOUBLE : WEIR_KEY_FLOAT;
    if (std::is_signed_v<Key>)
        return is_wide ? WEIR_KEY_I64 : WEIR_KEY_I32;
    return is_wide ? WEIR_KEY_U64 : WEIR_KEY_U32;
}

template <class Element, class Less> void sort_array(Element *array, size_t count, Less &less)
{
    if constexpr (sorts_by_key<Element, Less>)
        check_sort(weir_sort_by_key(array, count, sizeof(Element), 0, key_type<Element>()));
    else
        merge_sort<Element, Less>(less).sort(array, count);
}

// One thread copies each way, because neighbours may share a word, as in a std::vector<bool>.
template <class Element, class Iterator, class Less>
void sort_copies(Iterator first, size_t count, Less &less)
{
    buffer<Element> copies(count);
    Iterator at = first;
    for (size_t i = 0; i < count; i++, ++at)
        ::new (static_cast<void *>(copies.data() + i)) Element(*at);
    sort_array(copies.data(), count, less);
    for (size_t i = 0; i < count; i++, ++first)
        *first = copies.data()[i];
}

// Calls `step` on each index, by forks. Those cannot fail or be cancelled, so none is left out.
template <class Step>
void step_through(ptrdiff_t begin, ptrdiff_t end, ptrdiff_t grain, const Step &step)
{
    ptrdiff_t middle = begin + (end - begin) / 2;
    if (end - begin > grain)
        return both([&] { step_through(begin, middle, grain, step); },
                    [&] { step_through(middle, end, grain, step); });
    for (ptrdiff_t i = begin; i < end; i++)
        step(i);
}

// Moves the element at sources[i] to position i, in parallel, and then makes sources[i] equal to i.
// Evenly spaced elements are set aside first. That cuts each cycle through them into chains, which
// share no position. A cycle that meets none of them is left as it is.
template <class Element, class Iterator>
void permute_chains(Iterator first, ptrdiff_t *sources, size_t count)
{
    constexpr ptrdiff_t spacing = 32, grain = 2048;
    auto chains = static_cast<ptrdiff_t>(count - 1) / spacing + 1;
    buffer<Element> room(static_cast<size_t>(chains));
    Element *aside = room.data();
    step_through(0, chains, grain, [=](ptrdiff_t chain) {
        ::new (static_cast<void *>(aside + chain)) Element(std::move(first[chain * spacing]));
    });
    step_through(0, chains, grain / spacing, [=](ptrdiff_t chain) {
        ptrdiff_t hole = chain * spacing, source = std::exchange(sources[hole], hole);
        for (; source % spacing != 0; hole = source, source = std::exchange(sources[hole], hole))
            first[hole] = std::move(first[source]);
        first[hole] = std::move(aside[source / spacing]);
        aside[source / spacing].~Element();
    });
}

// The same for every cycle, on one thread. A swap that throws loses no element.
template <class Iterator> void permute_by_swaps(Iterator first, ptrdiff_t *sources, size_t count)
{
    using std::swap;
    for (ptrdiff_t start = 0; start < static_cast<ptrdiff_t>(count); start++) {
        ptrdiff_t at = start;
        for (; sources[at] != start; at = std::exchange(sources[at], at))
            swap(first[at], first[sources[at]]);
        sources[at] = at;
    }
}

// Compares positions by their elements. A merge meets those in no order, so each would be a miss.
template <class Iterator, class Less> struct by_element {
    using weir_prefetches_ = void;
    Iterator first;
    Less &less;

    bool operator()(ptrdiff_t one, ptrdiff_t other) const
    {
        return static_cast<bool>(less(first[one], first[other]));
    }

    // A string's characters are a second miss, so they are fetched once the string has come.
    [[gnu::always_inline]] void prefetch([[maybe_unused]] ptrdiff_t soon,
                                         [[maybe_unused]] ptrdiff_t later) const
    {
        using reference = decltype(first[later]);
        if constexpr (std::is_lvalue_reference_v<reference>)
            __builtin_prefetch(std::addressof(first[later]));
        if constexpr (std::is_same_v<reference, std::string &>)
            __builtin_prefetch(first[soon].data());
    }
};

// Sorts the elements' positions, so that each element moves only once the order is known.
template <class Element, class Iterator, class Less>
void sort_positions(Iterator first, size_t count, Less &less)
{
    buffer<ptrdiff_t> sources(count);
    for (size_t i = 0; i < count; i++)
        sources.data()[i] = static_cast<ptrdiff_t>(i);
    by_element<Iterator, Less> order{first, less};
    sort_array(sources.data(), count, order);
    if constexpr (std::is_nothrow_move_constructible_v<Element> &&
                  std::is_nothrow_move_assignable_v<Element>)
        permute_chains<Element>(first, sources.data(), count);
    permute_by_swaps(first, sources.data(), count);
}

} // namespace detail

// Like std::stable_sort. All threads share `less`. If it throws, or the caller is cancelled, the
// range still holds all its elements.
template <class Iterator, class Less = std::less<>, class = detail::if_iterator<Iterator>>
void sort(Iterator first, Iterator last, Less &&less = {})
{
    static_assert(detail::is_random_access<Iterator>, "weir::sort needs random access");
    using element = typename std::iterator_traits<Iterator>::value_type;
    if (last - first < 2)
        return;
    auto count = static_cast<size_t>(last - first);
    if constexpr (!detail::sorts_as_bytes<element>)
        detail::sort_positions<element>(first, count, less);
    else if constexpr (detail::is_contiguous<Iterator, element>())
        detail::sort_array(std::addressof(*first), count, less);
    else
        detail::sort_copies<element>(first, count, less);
}

template <class Range, class Less = std::less<>, class = detail::if_range<Range>,
          std::enable_if_t<!std::is_pointer_v<std::decay_t<Less>> ||
                               std::is_function_v<std::remove_pointer_t<std::decay_t<Less>>>,
                           int> = 0>
void sort(Range &&range, Less &&less = {})
{
    weir::sort(std::begin(range), std::end(range), less);
}

} // namespace weir

#endif
