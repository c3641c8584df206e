// weir/block.hpp: an allocator for what one thread makes and another frees, which malloc does
// slowly.
#ifndef WEIR_BLOCK_HPP
#define WEIR_BLOCK_HPP

#include "error.hpp"

#include <cstddef>

namespace weir
{

namespace detail
{

template <class Value> struct block_allocator {
    using value_type = Value;

    block_allocator() = default;
    template <class Other> block_allocator(const block_allocator<Other> &) noexcept
    {
    }

    Value *allocate(size_t count)
    {
        if (!suits_a_block(count))
            return std::allocator<Value>().allocate(count);
        if (void *block = weir_block_allocate_(count * sizeof(Value)))
            return static_cast<Value *>(block);
        throw std::bad_alloc();
    }

    void deallocate(Value *values, size_t count) noexcept
    {
        if (suits_a_block(count))
            weir_block_free_(values, count * sizeof(Value));
        else
            std::allocator<Value>().deallocate(values, count);
    }

    template <class Other> bool operator==(const block_allocator<Other> &) const noexcept
    {
        return true;
    }

    template <class Other> bool operator!=(const block_allocator<Other> &) const noexcept
    {
        return false;
    }

  private:
    // Threads keep no larger blocks at hand.
    static constexpr bool suits_a_block(size_t count) noexcept
    {
        constexpr size_t largest = 4096;
        return count <= largest / sizeof(Value) && alignof(Value) <= alignof(std::max_align_t);
    }
};

} // namespace detail

} // namespace weir

#endif
