// weir/shared_task.hpp: a handle that can be copied, so that later tasks can own what they read.
#ifndef WEIR_SHARED_TASK_HPP
#define WEIR_SHARED_TASK_HPP

#include "task.hpp"

namespace weir
{

// The one that is made from a task, or moved from that one, waits as its scope ends, as the task
// would have. Its copies only keep the result. An empty one throws from the calls that wait.
template <class Result = void> class shared_task
{
  public:
    shared_task() noexcept = default;

    shared_task(task<Result> &&owned)
        : task_(std::make_shared<task<Result>>(std::move(owned))), is_owner_(task_->joinable())
    {
    }

    shared_task(const shared_task &other) noexcept : task_(other.task_)
    {
    }

    shared_task(shared_task &&other) noexcept
        : task_(std::move(other.task_)), is_owner_(std::exchange(other.is_owner_, false))
    {
    }

    shared_task &operator=(shared_task other) noexcept
    {
        std::swap(task_, other.task_);
        std::swap(is_owner_, other.is_owner_);
        return *this;
    }

    ~shared_task()
    {
        if (!is_owner_ || weir_exit_leaves_work_(nullptr, task_->native()))
            return;
        if (std::uncaught_exceptions() > exceptions_at_start_)
            cancel();
        auto await_end = [](void *handle) {
            return weir_task_wait(static_cast<weir_task *>(handle), WEIR_FOREVER);
        };
        (void)weir_shield(await_end, task_->native());
    }

    // The reference lasts as long as any copy.
    std::add_lvalue_reference_t<Result> get() const
    {
        return held().get();
    }

    void wait() const
    {
        held().wait();
    }

    [[nodiscard]] bool wait_for(duration timeout) const
    {
        return held().wait_for(timeout);
    }

    void cancel() const noexcept
    {
        if (task_)
            task_->cancel();
    }

  private:
    friend class task_options;

    const task<Result> &held() const
    {
        check(task_ ? 0 : -EINVAL, "weir::shared_task");
        return *task_;
    }

    std::shared_ptr<task<Result>> task_;
    bool is_owner_ = false;
    int exceptions_at_start_ = std::uncaught_exceptions();
};

} // namespace weir

#endif
