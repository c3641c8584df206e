// weir/loop.hpp: parallel loops over indices, ranges, elements and boxes.
#ifndef WEIR_LOOP_HPP
#define WEIR_LOOP_HPP

#include "pool.hpp"
#include "wait.hpp"

#include <array>
#include <iterator>

namespace weir
{

// What a body may return, in place of void. The last two are WEIR_BREAK and WEIR_STOP.
enum class flow { go_on = 0, break_loop = WEIR_BREAK, stop = WEIR_STOP };

using loop_result = weir_for_result;

// A bound of a loop: an integer of any type, if its value fits an int64_t.
class bound
{
  public:
    template <class Integer, std::enable_if_t<std::is_integral_v<Integer> ||
                                                  (std::is_enum_v<Integer> &&
                                                   std::is_convertible_v<Integer, int64_t>),
                                              int> = 0>
    bound(Integer value) : value_(static_cast<int64_t>(value))
    {
        if (static_cast<Integer>(value_) != value || (std::is_unsigned_v<Integer> && value_ < 0))
            detail::throw_status(-EOVERFLOW, "weir: a loop's bound");
    }

    operator int64_t() const noexcept
    {
        return value_;
    }

  private:
    int64_t value_;
};

namespace detail
{
template <class Body> class loop;
}

// Each setter but the last stands for the field of weir_for_options that has its name.
class loop_options
{
  public:
    loop_options &pool(const weir::pool &where) noexcept
    {
        native_.pool = where.native();
        return *this;
    }
    loop_options &limit(int most) noexcept
    {
        native_.limit = most;
        return *this;
    }
    loop_options &rate(double a_second) noexcept
    {
        native_.rate = a_second;
        return *this;
    }
    loop_options &grain(int64_t fewest) noexcept
    {
        native_.grain = fewest;
        return *this;
    }
    loop_options &max_grain(int64_t most) noexcept
    {
        native_.max_grain = most;
        return *this;
    }
    loop_options &keep_going(bool keeps = true) noexcept
    {
        native_.keep_going = keeps;
        return *this;
    }
    loop_options &from_front(bool rises = true) noexcept
    {
        native_.from_front = rises;
        return *this;
    }
    loop_options &share_threads(bool shares = true) noexcept
    {
        native_.share_threads = shares;
        return *this;
    }
    loop_options &timeout(duration length) noexcept
    {
        native_.timeout = length.native_field();
        return *this;
    }
    loop_options &token(const weir::token &canceller) noexcept
    {
        native_.token = canceller.native();
        return *this;
    }
    loop_options &name(const char *text) noexcept
    {
        native_.name = text;
        return *this;
    }
    loop_options &on_progress(std::function<void(uint64_t done, uint64_t total)> report) noexcept
    {
        on_progress_ = std::move(report);
        return *this;
    }
    // Has for_each return to weir after each index, as weir_for does. That costs a call, and lets
    // slow neighbours be shared out.
    loop_options &by_index(bool returns = true) noexcept
    {
        by_index_ = returns;
        return *this;
    }

  private:
    template <class Body> friend class detail::loop;

    weir_for_options native_{};
    std::function<void(uint64_t, uint64_t)> on_progress_;
    bool by_index_ = false;
};

// From `begin` up to `end` in each of 1 to 3 dimensions. The last is contiguous in memory.
template <size_t Dimensions> struct box {
    static_assert(Dimensions >= 1 && Dimensions <= 3, "a box has 1 to 3 dimensions");
    std::array<int64_t, Dimensions> begin, end;
};

namespace detail
{

template <class Body, class... Arguments> int call_body(Body &body, Arguments &&...arguments)
{
    if constexpr (std::is_same_v<std::invoke_result_t<Body &, Arguments...>, flow>) {
        return static_cast<int>(body(std::forward<Arguments>(arguments)...));
    } else {
        static_cast<void>(body(std::forward<Arguments>(arguments)...));
        return 0;
    }
}

// One call of a loop, and the C callbacks into which its body is inlined.
template <class Body> class loop
{
  public:
    loop(Body &body, const loop_options &options) noexcept
        : body_(body), options_(options), native_(options.native_)
    {
        native_.result = &result_;
        if (options.on_progress_)
            native_.on_progress = report_progress;
    }

    loop_result each(int64_t begin, int64_t end)
    {
        if constexpr (!std::is_same_v<std::invoke_result_t<Body &, int64_t>, flow>) {
            if (!needs_single_indices())
                return finish(weir_for_range(begin, end, run_indices, this, &native_));
        }
        return finish(weir_for(begin, end, run_index, this, &native_));
    }

    loop_result ranges(int64_t begin, int64_t end)
    {
        return finish(weir_for_range(begin, end, run_range, this, &native_));
    }

    template <size_t Dimensions>
    loop_result boxes(const box<Dimensions> &space, const int64_t *tile)
    {
        weir_box whole{};
        for (size_t i = 0; i < Dimensions; i++) {
            whole.begin[i] = space.begin[i];
            whole.end[i] = space.end[i];
        }
        return finish(weir_for_box(Dimensions, &whole, tile, run_box<Dimensions>, this, &native_));
    }

  private:
    // These options promise something of each index.
    bool needs_single_indices() const noexcept
    {
        return options_.by_index_ || !(native_.rate <= 0) || native_.keep_going;
    }

    loop_result finish(int status)
    {
        failed_.check(status, "weir: a loop");
        return result_;
    }

    static int run_index(int64_t index, void *arg) noexcept
    {
        auto *self = static_cast<loop *>(arg);
        return self->failed_.guard([&] { return call_body(self->body_, index); });
    }

    static int run_indices(int64_t begin, int64_t end, void *arg) noexcept
    {
        auto *self = static_cast<loop *>(arg);
        return self->failed_.guard([&body = self->body_, begin, end] {
            for (int64_t index = begin; index < end; index++)
                static_cast<void>(body(int64_t{index}));
            return 0;
        });
    }

    static int run_range(int64_t begin, int64_t end, void *arg) noexcept
    {
        auto *self = static_cast<loop *>(arg);
        return self->failed_.guard([&] { return call_body(self->body_, begin, end); });
    }

    template <size_t Dimensions> static int run_box(const weir_box *native, void *arg) noexcept
    {
        auto *self = static_cast<loop *>(arg);
        box<Dimensions> part{};
        for (size_t i = 0; i < Dimensions; i++) {
            part.begin[i] = native->begin[i];
            part.end[i] = native->end[i];
        }
        return self->failed_.guard([&] { return call_body(self->body_, std::as_const(part)); });
    }

    static void report_progress(uint64_t done, uint64_t total, void *arg) noexcept
    {
        auto *self = static_cast<loop *>(arg);
        if (self->progress_threw_)
            return;
        int status = self->failed_.guard([&] {
            self->options_.on_progress_(done, total);
            return 0;
        });
        self->progress_threw_ = status == threw;
        if (self->progress_threw_ && done < total)
            weir_cancel_loop_();
    }

    Body &body_;
    bool progress_threw_ = false; // its calls never overlap
    const loop_options &options_;
    weir_for_options native_;
    loop_result result_{};
    failure failed_;
};

template <class Iterator>
inline constexpr bool is_random_access =
    std::is_base_of_v<std::random_access_iterator_tag,
                      typename std::iterator_traits<Iterator>::iterator_category>;

template <class Iterator>
using if_iterator = typename std::iterator_traits<Iterator>::iterator_category;
template <class Range> using if_range = decltype(std::begin(std::declval<Range &>()));

} // namespace detail

// Like `for (int64_t i = begin; i < end; i++) body(i);`, in any order. All lanes share `body`.
// The first exception cancels the other bodies, and is rethrown once all have ended.
template <class Body>
loop_result for_each(bound begin, bound end, Body &&body, const loop_options &options = {})
{
    return detail::loop<std::remove_reference_t<Body>>(body, options).each(begin, end);
}

// The same, with `body(element)`.
template <class Iterator, class Body, class = detail::if_iterator<Iterator>>
loop_result for_each(Iterator first, Iterator last, Body &&body, const loop_options &options = {})
{
    static_assert(detail::is_random_access<Iterator>, "weir::for_each needs random access");
    auto visit = [first, &body](int64_t index) -> decltype(auto) { return body(first[index]); };
    return weir::for_each(0, last - first, visit, options);
}

template <class Range, class Body, class = detail::if_range<Range>>
loop_result for_each(Range &&range, Body &&body, const loop_options &options = {})
{
    return weir::for_each(std::begin(range), std::end(range), body, options);
}

// Calls `body(begin, end)` on disjoint ranges that cover the whole.
template <class Body>
loop_result for_range(bound begin, bound end, Body &&body, const loop_options &options = {})
{
    return detail::loop<std::remove_reference_t<Body>>(body, options).ranges(begin, end);
}

// Calls `body(part)` on disjoint boxes that cover the space.
template <size_t Dimensions, class Body>
loop_result for_box(const box<Dimensions> &space, Body &&body, const loop_options &options = {})
{
    return detail::loop<std::remove_reference_t<Body>>(body, options).boxes(space, nullptr);
}

// The same, where no part is larger than the tile.
template <size_t Dimensions, class Body>
loop_result for_box(const box<Dimensions> &space, const decltype(box<Dimensions>::end) &tile,
                    Body &&body, const loop_options &options = {})
{
    return detail::loop<std::remove_reference_t<Body>>(body, options).boxes(space, tile.data());
}

// Calls each, in parallel as far as workers are free, and they may wait for each other through
// weir. It costs a loop where `both` costs a fork, and an exception cancels even those that have
// begun.
template <class... Fns> void invoke(Fns &&...fns)
{
    auto call = [&](int64_t wanted) {
        int64_t index = 0;
        ((index++ == wanted ? static_cast<void>(std::forward<Fns>(fns)()) : void()), ...);
    };
    weir::for_each(0, sizeof...(Fns), call,
                   loop_options().limit(int{sizeof...(Fns)}).max_grain(1).by_index());
}

// In a body or a parallel stage: its lane, from 0 to below the limit. Else -1.
inline int lane() noexcept
{
    return weir_lane();
}

// In a body: true if the innermost loop is cancelled, or no longer needs this index.
[[nodiscard]] inline bool should_exit(int64_t index) noexcept
{
    return weir_for_should_exit(index);
}

} // namespace weir

#endif
