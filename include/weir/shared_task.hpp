// weir/shared_task.hpp: a handle that can be copied, so that later tasks can own what they read.
#ifndef WEIR_SHARED_TASK_HPP
#define WEIR_SHARED_TASK_HPP

#include "task.hpp"

namespace weir
{

// To a task what std::shared_future is to std::future. The last copy ends the task as a task's
// destructor does. One that holds none throws std::system_error from the calls that wait.
template <class Result = void> class shared_task
{
  public:
    shared_task() noexcept = default;

    shared_task(task<Result> &&owned) : task_(std::make_shared<task<Result>>(std::move(owned)))
    {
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
};

} // namespace weir

#endif
