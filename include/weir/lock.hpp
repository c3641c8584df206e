// weir/lock.hpp: locks that may be held across a wait, for tasks and ordinary threads alike.
#ifndef WEIR_LOCK_HPP
#define WEIR_LOCK_HPP

#include "wait.hpp"

namespace weir
{

// Suits std::lock_guard, std::unique_lock and std::scoped_lock. Locking ignores cancellation.
class mutex
{
  public:
    constexpr mutex() noexcept = default;
    mutex(const mutex &) = delete;
    mutex &operator=(const mutex &) = delete;

    void lock() noexcept
    {
        weir_mutex_lock(&mutex_);
    }

    [[nodiscard]] bool try_lock() noexcept
    {
        return weir_mutex_try_lock(&mutex_);
    }

    void unlock() noexcept
    {
        weir_mutex_unlock(&mutex_);
    }

    weir_mutex *native() noexcept
    {
        return &mutex_;
    }

  private:
    weir_mutex mutex_{};
};

// Like std::condition_variable, but a wait throws weir::cancelled, with the mutex held again.
class condition_variable
{
  public:
    constexpr condition_variable() noexcept = default;
    condition_variable(const condition_variable &) = delete;
    condition_variable &operator=(const condition_variable &) = delete;

    void wait(std::unique_lock<mutex> &held)
    {
        (void)wait_natively(held, WEIR_FOREVER);
    }

    template <class Predicate> void wait(std::unique_lock<mutex> &held, Predicate is_ready)
    {
        while (!is_ready())
            wait(held);
    }

    // False if the timeout ran out first.
    [[nodiscard]] bool wait_for(std::unique_lock<mutex> &held, duration timeout)
    {
        return wait_natively(held, timeout.native());
    }

    // Returns the predicate's last answer.
    template <class Predicate>
    [[nodiscard]] bool wait_for(std::unique_lock<mutex> &held, duration timeout, Predicate is_ready)
    {
        for (weir_time began = weir_now(); !is_ready();) {
            if (!wait_natively(held, timeout.native() - (weir_now() - began)))
                return is_ready();
        }
        return true;
    }

    void notify_one() noexcept
    {
        weir_condition_signal(&condition_);
    }

    void notify_all() noexcept
    {
        weir_condition_broadcast(&condition_);
    }

    weir_condition *native() noexcept
    {
        return &condition_;
    }

  private:
    bool wait_natively(std::unique_lock<mutex> &held, weir_time timeout)
    {
        int status = held.owns_lock()
                         ? weir_condition_wait(&condition_, held.mutex()->native(), timeout)
                         : -EPERM;
        return detail::check_in_time(status, "weir::condition_variable::wait");
    }

    weir_condition condition_{};
};

// A count of permits. Waiters are served in order.
class semaphore
{
  public:
    explicit semaphore(int permits)
    {
        weir_semaphore *made = nullptr;
        check(weir_semaphore_create(&made, permits), "weir::semaphore");
        semaphore_.reset(made);
    }

    void acquire()
    {
        check(weir_semaphore_acquire(native(), WEIR_FOREVER), "weir::semaphore::acquire");
    }

    // False if the timeout ran out first.
    [[nodiscard]] bool try_acquire(duration timeout = no_time)
    {
        return detail::check_in_time(weir_semaphore_acquire(native(), timeout.native()),
                                     "weir::semaphore::try_acquire");
    }

    void release() noexcept
    {
        weir_semaphore_release(native());
    }

    // So that a std::lock_guard can hold a permit.
    void lock()
    {
        acquire();
    }

    void unlock() noexcept
    {
        release();
    }

    weir_semaphore *native() const noexcept
    {
        return semaphore_.get();
    }

  private:
    std::unique_ptr<weir_semaphore, detail::destroyer<weir_semaphore_destroy>> semaphore_;
};

} // namespace weir

#endif
