// weir/both.hpp: runs two callables in parallel, for about the price of calling them.
#ifndef WEIR_BOTH_HPP
#define WEIR_BOTH_HPP

#include "call.hpp"

#include <memory>
#include <new>

namespace weir
{

namespace detail
{

// A forked callable. Only a thief sets its result or exception, so the usual path, on which nobody
// steals it, neither makes nor destroys them.
template <class Fn> class forked
{
  public:
    using result = stored_t<result_t<Fn>>;

    // NOLINTNEXTLINE(clang-analyzer-optin.cplusplus.UninitializedObject): set when it is needed
    explicit forked(Fn &&fn) : fn_(std::forward<Fn>(fn))
    {
    }
    forked(const forked &) = delete;
    forked &operator=(const forked &) = delete;
    ~forked()
    {
    }

    [[gnu::always_inline]] void fork() noexcept
    {
        weir_fork(&job_, run_elsewhere, this);
    }

    // False if it has run. The library itself runs the job of a thread's outermost fork, so that
    // the thread is inside the pool for both callables.
    [[gnu::always_inline]] bool reclaim() noexcept
    {
        return weir_reclaim_quickly_(&job_) || weir_reclaim_second_slowly_(&job_);
    }

    [[gnu::always_inline]] result run()
    {
        return invoke_stored(static_cast<Fn &&>(fn_));
    }

    [[gnu::cold, gnu::noinline]] result collect()
    {
        if (job_.status != 0)
            std::rethrow_exception(take(exception_));
        return take(result_);
    }

    // Call while handling the other callable's exception. Throws this one's if that says more.
    [[gnu::cold, gnu::noinline]] void abandon()
    {
        if (weir_reclaim(&job_))
            return;
        if (job_.status == 0)
            return result_.~result();
        std::exception_ptr exception = take(exception_);
        if (is_cancellation(exception))
            return;
        if (is_cancellation(std::current_exception()))
            std::rethrow_exception(exception);
        report_superseded(exception);
    }

  private:
    // A small temporary is held by value, which saves the usual path a pointer and a load.
    static constexpr bool is_held_by_value()
    {
        if constexpr (std::is_object_v<Fn>)
            return std::is_trivially_copyable_v<Fn> && std::is_move_constructible_v<Fn> &&
                   sizeof(Fn) <= 8 * sizeof(void *);
        return false;
    }

    template <class Member> static Member take(Member &member)
    {
        auto destroy = [](Member *taken) { taken->~Member(); };
        std::unique_ptr<Member, decltype(destroy)> owner(std::addressof(member), destroy);
        return std::move(member);
    }

    static int run_elsewhere(void *arg) noexcept
    {
        auto *self = static_cast<forked *>(arg);
        try {
            ::new (static_cast<void *>(std::addressof(self->result_))) result(self->run());
            return 0;
        } catch (...) {
            ::new (static_cast<void *>(&self->exception_))
                std::exception_ptr(std::current_exception());
            return threw;
        }
    }

    weir_job job_;
    std::conditional_t<is_held_by_value(), Fn, Fn &&> fn_;
    union {
        result result_;
        std::exception_ptr exception_;
    };
};

template <class First, class Second>
[[gnu::always_inline]] inline stored_t<result_t<First>> run_beside(First &&first,
                                                                   forked<Second> &second)
{
    try {
        return invoke_stored(std::forward<First>(first));
    } catch (...) {
        second.abandon();
        throw;
    }
}

template <class Fn>
using half_t = std::conditional_t<std::is_void_v<result_t<Fn>>, nothing, result_t<Fn>>;

} // namespace detail

// Like `first(); second();`, in parallel if a worker is free, so neither may wait for the other.
// Returns the pair of their results, unless both are void. If `first` throws, `second` is skipped
// unless it has begun. Nothing is allocated.
template <class First, class Second>
[[gnu::always_inline]] inline auto both(First &&first, Second &&second)
{
    detail::forked<Second> job(std::forward<Second>(second));
    job.fork();
    [[maybe_unused]] auto first_result = detail::run_beside(std::forward<First>(first), job);
    [[maybe_unused]] auto second_result = job.reclaim() ? job.run() : job.collect();
    if constexpr (!std::is_void_v<detail::result_t<First>> ||
                  !std::is_void_v<detail::result_t<Second>>)
        return std::pair<detail::half_t<First>, detail::half_t<Second>>(std::move(first_result),
                                                                        std::move(second_result));
}

} // namespace weir

#endif
