// weir/error.hpp: turns statuses into exceptions, and carries exceptions across weir's C frames.
#ifndef WEIR_ERROR_HPP
#define WEIR_ERROR_HPP

#if __cplusplus < 201703L || !defined(__EXCEPTIONS)
#error "weir.hpp needs C++17 or later, with exceptions; <weir.h> needs neither"
#endif

#include <weir.h>

#include <atomic>
#include <cstdio>
#include <exception>
#include <memory>
#include <mutex>
#include <new>
#include <string>
#include <system_error>
#include <utility>

namespace weir
{

// Thrown by a call that was cut short by cancellation. Let it leave a cancelled callback: there it
// is not a failure.
class cancelled : public std::system_error
{
  public:
    explicit cancelled(const char *call = "weir")
        : std::system_error(ECANCELED, std::generic_category(), call)
    {
    }
};

// The category of the statuses that are not errno values, such as WEIR_BAD_WORKERS.
inline const std::error_category &status_category() noexcept
{
    static const struct : std::error_category {
        const char *name() const noexcept override
        {
            return "weir";
        }
        std::string message(int status) const override
        {
            return weir_strerror(status);
        }
    } category;
    return category;
}

// Is given an exception that cannot be rethrown, because another went first or its owner is gone.
// It may be called on several threads at once.
using exception_handler = void (*)(const std::exception_ptr &exception) noexcept;

namespace detail
{

// What a callback returns to weir once its exception has been put by.
inline constexpr int threw = 1;

// One for the process, even if the program hides its symbols.
[[gnu::visibility("default")]] inline std::atomic<exception_handler> unthrown_handler{nullptr};

[[noreturn, gnu::cold]] inline void throw_status(int status, const char *call)
{
    constexpr int highest_errno = 4095;
    if (status == -ECANCELED)
        throw cancelled(call);
    if (status < 0 && status >= -highest_errno)
        throw std::system_error(-status, std::generic_category(), call);
    throw std::system_error(status, status_category(), call);
}

[[noreturn, gnu::cold]] inline void fatal(const char *what) noexcept
{
    (void)std::fprintf(stderr, "weir: %s\n", what);
    std::terminate();
}

// For what an object's work still uses after that work has destroyed the object, as a task that
// calls exit() does to a static one. A list holds it, so that no leak checker fails the program.
[[gnu::cold]] inline void keep_for_ever(std::shared_ptr<void> used, void *native) noexcept
{
    struct kept {
        std::shared_ptr<void> used;
        void *native;
        kept *older;
    };
    static std::atomic<kept *> newest{nullptr};
    auto *made = new (std::nothrow) kept{std::move(used), native, nullptr};
    if (!made)
        fatal("no memory is left to end an object from its own work");
    made->older = newest.exchange(made);
}

inline bool is_cancellation(const std::exception_ptr &exception) noexcept
{
    try {
        if (exception)
            std::rethrow_exception(exception);
    } catch (const cancelled &) {
        return true;
    } catch (...) {
        // It is of another type.
    }
    return false;
}

// For an exception whose owner hears of a sibling's instead. A cancellation adds nothing to that.
inline void report_superseded(const std::exception_ptr &exception) noexcept
{
    exception_handler handler = unthrown_handler.load();
    if (handler && !is_cancellation(exception))
        handler(exception);
}

// For an exception whose owner will hear of no failure at all.
inline void report_orphaned(const std::exception_ptr &exception, const char *owner) noexcept
{
    if (exception_handler handler = unthrown_handler.load())
        return handler(exception);
    try {
        std::rethrow_exception(exception);
    } catch (const std::exception &error) {
        (void)std::fprintf(stderr, "weir: %s ended with an exception: %s\n", owner, error.what());
    } catch (...) {
        (void)std::fprintf(stderr, "weir: %s ended with an exception of unknown type\n", owner);
    }
}

// The first exception among callbacks that run side by side.
class failure
{
  public:
    // Returns the status of `fn`, or one that stands for its exception.
    template <class Fn> int guard(Fn &&fn) noexcept
    {
        try {
            return fn();
        } catch (...) {
            return keep_current();
        }
    }

    void keep(const std::exception_ptr &exception) noexcept
    {
        std::unique_lock<std::mutex> held(lock_);
        if (const char *owner = lost_owner_) {
            held.unlock();
            report_orphaned(exception, owner);
        } else if (!first_) {
            first_ = exception;
            is_set_.store(true, std::memory_order_relaxed);
        } else if (first_ != exception) {
            held.unlock();
            report_superseded(exception);
        }
    }

    // Relaxed: the lock, not this flag, orders the exception itself.
    bool is_set() const noexcept
    {
        return is_set_.load(std::memory_order_relaxed);
    }

    std::exception_ptr peek() noexcept
    {
        if (!is_set())
            return nullptr;
        std::lock_guard<std::mutex> held(lock_);
        return first_;
    }

    std::exception_ptr take() noexcept
    {
        if (!is_set())
            return nullptr;
        std::lock_guard<std::mutex> held(lock_);
        is_set_.store(false, std::memory_order_relaxed);
        return std::exchange(first_, nullptr);
    }

    // Nobody will ask again, so each later exception is reported as it comes.
    void lose_owner(const char *owner) noexcept
    {
        std::lock_guard<std::mutex> held(lock_);
        lost_owner_ = owner;
    }

    // Call once every callback has ended, with the status that weir then gave.
    void check(int status, const char *call)
    {
        if (is_set())
            std::rethrow_exception(peek());
        if (status != 0)
            throw_status(status, call);
    }

  private:
    [[gnu::cold, gnu::noinline]] int keep_current() noexcept
    {
        std::exception_ptr exception = std::current_exception();
        if (!exception)
            fatal("a foreign exception, or the end of its thread, left a callback");
        if (weir_cancelled() && is_cancellation(exception))
            return -ECANCELED;
        keep(exception);
        return threw;
    }

    std::atomic<bool> is_set_{false};
    std::mutex lock_; // never held across a wait
    std::exception_ptr first_;
    const char *lost_owner_ = nullptr;
};

} // namespace detail

// Throws what a status from the C interface stands for, unless it is 0.
inline void check(int status, const char *call = "weir")
{
    if (status != 0)
        detail::throw_status(status, call);
}

// Returns the previous handler. With none, an exception is dropped if its owner gets a sibling's,
// and is otherwise named on stderr.
inline exception_handler set_unthrown_handler(exception_handler handler) noexcept
{
    return detail::unthrown_handler.exchange(handler);
}

} // namespace weir

#endif
