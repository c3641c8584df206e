// weir/reduce.hpp: reductions and scans, whose results never depend on the workers or on timing.
#ifndef WEIR_REDUCE_HPP
#define WEIR_REDUCE_HPP

#include "loop.hpp"

#include <algorithm>
#include <list>
#include <new>

namespace weir
{

namespace detail
{
template <class Identity, class Fold, class Combine> class reducer;
}

// Each setter stands for the field of weir_reducer that has its name.
class reduce_options
{
  public:
    reduce_options &pool(const weir::pool &where) noexcept
    {
        native_.pool = where.native();
        return *this;
    }
    reduce_options &grain(int64_t indices) noexcept
    {
        native_.grain = indices;
        return *this;
    }

  private:
    template <class, class, class> friend class detail::reducer;
    weir_reducer native_{};
};

namespace detail
{

// An identity is a value, or a callable that makes one.
template <class Identity> auto make_identity(Identity &identity)
{
    if constexpr (std::is_invocable_v<Identity &>)
        return identity();
    else
        return identity;
}

// Calls a fold or a combine that takes its value by reference.
template <class Value, class Fn, class... Args> void update_in_place(Fn &fn, Args &&...args)
{
    using result = std::invoke_result_t<Fn &, Args...>;
    static_assert(std::is_reference_v<result> || !std::is_convertible_v<result, Value>,
                  "its result would be lost: take the value by value, or return nothing");
    static_cast<void>(fn(std::forward<Args>(args)...));
}

// The result may be an rvalue reference to `total` itself, and a move to itself would empty that.
template <class Value, class Result> void assign_result(Value &total, Result &&result)
{
    if constexpr (std::is_same_v<Result, Value>) {
        if (std::addressof(result) == std::addressof(total))
            return;
    }
    total = std::forward<Result>(result);
}

// weir copies and drops accumulators as bytes. So one holds its value only if that is harmless.
template <class Value> class plain_values
{
  public:
    using accumulator = Value;

    static int64_t default_grain(uint64_t) noexcept
    {
        return 0;
    }

    template <class Identity> static accumulator empty(Identity &identity)
    {
        return make_identity(identity);
    }

    template <class Identity>
    static Value &open(accumulator &held, Identity &, size_t /* part */ = 0) noexcept
    {
        return held;
    }

    static void detach(accumulator &) noexcept
    {
    }

    static void close(accumulator &) noexcept
    {
    }
};

// A thread runs neighbouring leaves, so two seldom work in the same one of so many parts of a
// range.
inline constexpr size_t range_parts = 32;

// Any other value lives in a list, which destroys those that a failure leaves behind. Each part of
// the range has its own.
template <class Value> class listed_values
{
    using list = std::list<Value>;
    struct alignas(64) locked_list {
        std::mutex lock;
        list values;
    };

  public:
    struct accumulator {
        locked_list *owner; // null until it is open
        typename list::iterator position;
    };

    // Each leaf makes and combines a value of unknown size, so it gets the leaves that weir would
    // give an accumulator of 4 KiB. Results depend on these numbers.
    static int64_t default_grain(uint64_t total) noexcept
    {
        constexpr uint64_t fewest = 64, most = 4096, indices_for_each = 16384;
        uint64_t leaves = std::clamp(total / indices_for_each, fewest, most);
        return total > fewest * fewest ? static_cast<int64_t>((total - 1) / leaves + 1) : 0;
    }

    template <class Identity> static accumulator empty(Identity &) noexcept
    {
        return {};
    }

    template <class Identity> Value &open(accumulator &held, Identity &identity, size_t part = 0)
    {
        if (!held.owner)
            held = add(lists_[part], make_identity(identity));
        return *held.position;
    }

    // Gives the accumulator a value of its own, where its bytes have been copied.
    void detach(accumulator &held)
    {
        if (held.owner)
            held = add(*held.owner, Value(*held.position));
    }

    void close(accumulator &held) noexcept
    {
        list closed; // so that the value is destroyed outside the lock
        std::lock_guard<std::mutex> guard(held.owner->lock);
        closed.splice(closed.end(), held.owner->values, held.position);
    }

  private:
    static accumulator add(locked_list &owner, Value &&value)
    {
        list added;
        added.push_back(std::move(value));
        std::lock_guard<std::mutex> guard(owner.lock);
        owner.values.splice(owner.values.end(), added);
        return {&owner, std::prev(owner.values.end())};
    }

    locked_list lists_[range_parts];
};

template <class Identity, class Fold, class Combine> class reducer
{
  public:
    using value = decltype(make_identity(std::declval<Identity &>()));

    reducer(Identity &identity, Fold &fold, Combine &combine, const reduce_options &options)
        : identity_(identity), fold_(fold), combine_(combine), empty_(values::empty(identity)),
          native_(options.native_)
    {
        native_.size = sizeof(accumulator);
        native_.identity = std::addressof(empty_);
        native_.fold = fold_leaf;
    }

    value reduce(int64_t begin, int64_t end)
    {
        accumulator total = prepare(begin, end);
        native_.combine = combine_pair<false>;
        failed_.check(weir_reduce(begin, end, &native_, this, std::addressof(total)),
                      "weir::reduce");
        return std::move(values_.open(total, identity_));
    }

    template <class Emit> value scan(int64_t begin, int64_t end, Emit &emit)
    {
        static_assert(std::is_copy_constructible_v<value>, "weir::scan copies its values");
        accumulator total = prepare(begin, end);
        auto *address = std::addressof(emit);
        emit_ = &address;
        native_.combine = combine_pair<true>;
        failed_.check(weir_scan(begin, end, &native_, emit_leaf<Emit>, this, std::addressof(total)),
                      "weir::scan");
        return std::move(values_.open(total, identity_));
    }

  private:
    static constexpr size_t strictest_alignment = 64; // of the accumulators that weir makes
    using values = std::conditional_t<std::is_trivially_copyable_v<value> &&
                                          std::is_copy_constructible_v<value> &&
                                          alignof(value) <= strictest_alignment,
                                      plain_values<value>, listed_values<value>>;
    using accumulator = typename values::accumulator;
    static constexpr bool folds_values = std::is_invocable_v<Fold &, int64_t, int64_t, value>;
    static constexpr bool folds_ranges =
        std::disjunction_v<std::bool_constant<folds_values>,
                           std::is_invocable<Fold &, int64_t, int64_t, value &>>;

    // Returns an empty total.
    accumulator prepare(int64_t begin, int64_t end) noexcept
    {
        begin_ = static_cast<uint64_t>(begin);
        uint64_t total = begin < end ? static_cast<uint64_t>(end) - begin_ : 0;
        part_length_ = total / range_parts + 1;
        if (native_.grain == 0)
            native_.grain = values::default_grain(total);
        return empty_;
    }

    size_t part_of(int64_t index) const noexcept
    {
        return static_cast<size_t>((static_cast<uint64_t>(index) - begin_) / part_length_);
    }

    template <class Right> void combine_into(value &left, Right &&right)
    {
        static_assert(!(std::is_integral_v<value> && std::is_floating_point_v<std::decay_t<Right>>),
                      "the identity gives the type of the result: write 0.0, and not 0");
        if constexpr (std::is_invocable_v<Combine &, value, Right>)
            assign_result(left, combine_(std::move(left), std::forward<Right>(right)));
        else
            update_in_place<value>(combine_, left, std::forward<Right>(right));
    }

    // After an exception, a value may be half made.
    template <class Fn> int guard(Fn &&fn) noexcept
    {
        return failed_.is_set() ? threw : failed_.guard(fn);
    }

    static int fold_leaf(int64_t begin, int64_t end, void *held, void *arg) noexcept
    {
        auto *self = static_cast<reducer *>(arg);
        return self->guard([&] {
            value &total = self->values_.open(*static_cast<accumulator *>(held), self->identity_,
                                              self->part_of(begin));
            if constexpr (folds_values) {
                assign_result(total, self->fold_(begin, end, std::move(total)));
            } else if constexpr (folds_ranges) {
                update_in_place<value>(self->fold_, begin, end, total);
            } else {
                value running = std::move(total); // a local can stay in a register
                for (int64_t index = begin; index < end; index++)
                    self->combine_into(running, self->fold_(int64_t{index}));
                total = std::move(running);
            }
            return 0;
        });
    }

    // A scan copies accumulators as bytes, to emit them later, so their values must not change.
    template <bool AreShared>
    static void combine_pair(void *left_held, const void *right_held, void *arg) noexcept
    {
        auto *self = static_cast<reducer *>(arg);
        int status = self->guard([&] {
            auto &left = *static_cast<accumulator *>(left_held);
            accumulator right = *static_cast<const accumulator *>(right_held);
            if constexpr (AreShared) {
                self->values_.detach(left);
                self->values_.detach(right);
            }
            value &total = self->values_.open(left, self->identity_);
            self->combine_into(total, std::move(self->values_.open(right, self->identity_)));
            self->values_.close(right);
            return 0;
        });
        // weir would otherwise take the half-made value for a whole one.
        if (status == -ECANCELED)
            self->failed_.keep(std::make_exception_ptr(cancelled("weir::reduce")));
        if (status != 0)
            weir_cancel_algorithm_();
    }

    template <class Emit>
    static int emit_leaf(int64_t begin, int64_t end, const void *before_held, void *arg) noexcept
    {
        auto *self = static_cast<reducer *>(arg);
        return self->guard([&] {
            Emit &emit = **static_cast<Emit **>(self->emit_);
            accumulator before = *static_cast<const accumulator *>(before_held);
            value running = self->values_.open(before, self->identity_);
            if constexpr (folds_ranges) {
                emit(begin, end, std::move(running));
            } else {
                for (int64_t index = begin; index < end; index++) {
                    self->combine_into(running, self->fold_(int64_t{index}));
                    emit(int64_t{index}, std::as_const(running));
                }
            }
            return 0;
        });
    }

    Identity &identity_;
    Fold &fold_;
    Combine &combine_;
    void *emit_ = nullptr;
    uint64_t begin_ = 0, part_length_ = 1;
    accumulator empty_;
    weir_reducer native_;
    failure failed_;
    values values_;
};

} // namespace detail

// Combines the values of the indices in their order, in a fixed tree, and returns the outcome.
// - `identity` is the value of an empty range, or a callable that makes it. It gives the type.
// - `fold(index)` returns one index's value; or `fold(begin, end, total)` returns the total with
//   those of a range added.
// - `combine(left, right)` returns their combination, and must be associative.
// A fold or a combine that takes its total by plain reference changes it, and returns nothing.
template <class Identity, class Fold, class Combine = std::plus<>>
auto reduce(bound begin, bound end, const Identity &identity, Fold &&fold, Combine &&combine = {},
            const reduce_options &options = {})
{
    return detail::reducer<const Identity, Fold, Combine>(identity, fold, combine, options)
        .reduce(begin, end);
}

// Like reduce, and also passes each running total to `emit`, in parallel. With `fold(index)`, which
// is called twice, that is `emit(index, total)`, and includes the index. With a fold of ranges, it
// is `emit(begin, end, before)`.
template <class Identity, class Fold, class Combine, class Emit>
auto scan(bound begin, bound end, const Identity &identity, Fold &&fold, Combine &&combine,
          Emit &&emit, const reduce_options &options = {})
{
    return detail::reducer<const Identity, Fold, Combine>(identity, fold, combine, options)
        .scan(begin, end, emit);
}

} // namespace weir

#endif
