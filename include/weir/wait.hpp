// weir/wait.hpp: waits, cancellation and timeouts.
#ifndef WEIR_WAIT_HPP
#define WEIR_WAIT_HPP

#include "call.hpp"
#include "time.hpp"

#include <memory>

namespace weir
{

namespace detail
{

template <auto Destroy> struct destroyer {
    template <class Object> void operator()(Object *object) const noexcept
    {
        Destroy(object);
    }
};

// For a wait whose own timeout is an answer, and not an error.
inline bool check_in_time(int status, const char *call)
{
    if (status != -ETIMEDOUT)
        check(status, call);
    return status == 0;
}

} // namespace detail

// A switch that cancels every group, loop and pipeline that was given it. It cannot be reset.
class token
{
  public:
    token()
    {
        weir_token *made = nullptr;
        check(weir_token_create(&made), "weir::token");
        token_.reset(made, weir_token_destroy);
    }

    token(token &&) noexcept = default;
    token &operator=(token &&) noexcept = default;

    // Safe in a signal handler.
    void cancel() const noexcept
    {
        weir_token_cancel(token_.get());
    }

    [[nodiscard]] bool is_cancelled() const noexcept
    {
        return weir_token_is_cancelled(token_.get());
    }

    weir_token *native() const noexcept
    {
        return token_.get();
    }

  private:
    friend class group_options;
    std::shared_ptr<weir_token> token_; // a group may outlive it, and asks it at the end
};

[[nodiscard]] inline bool is_cancelled() noexcept
{
    return weir_cancelled();
}

inline void throw_if_cancelled()
{
    if (weir_cancelled())
        detail::throw_status(-ECANCELED, "weir::throw_if_cancelled");
}

inline void sleep_for(duration length)
{
    check(weir_sleep(length.native()), "weir::sleep_for");
}

inline void yield()
{
    check(weir_yield(), "weir::yield");
}

// Waits for POLLIN, POLLOUT or both. False if the timeout ran out first.
inline bool wait_fd(int fd, int events, duration timeout = forever)
{
    return detail::check_in_time(weir_wait_fd(fd, events, timeout.native()), "weir::wait_fd");
}

// Runs `fn`, which may block, off the workers, and returns its result.
template <class Fn> detail::result_t<Fn> blocking(Fn &&fn)
{
    return detail::call_through("weir::blocking", weir_blocking, std::forward<Fn>(fn));
}

// Calls `fn` where outer cancellation and timeouts cannot reach.
template <class Fn> detail::result_t<Fn> shield(Fn &&fn)
{
    return detail::call_through("weir::shield", weir_shield, std::forward<Fn>(fn));
}

// Calls `fn`, cancelled after the timeout. If that cuts it short, throws std::errc::timed_out.
template <class Fn> detail::result_t<Fn> within(duration timeout, Fn &&fn)
{
    auto enter = [timeout](weir_fn *call, void *arg) {
        return weir_within(timeout.native(), call, arg);
    };
    return detail::call_through("weir::within", enter, std::forward<Fn>(fn));
}

} // namespace weir

#endif
