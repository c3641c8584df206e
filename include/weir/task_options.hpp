// weir/task_options.hpp: how a task is started, and what it must come after.
#ifndef WEIR_TASK_OPTIONS_HPP
#define WEIR_TASK_OPTIONS_HPP

#include "pool.hpp"
#include "time.hpp"

#include <array>
#include <memory>
#include <vector>

namespace weir
{

template <class Result> class task;
template <class Result> class shared_task;
class task_options;

namespace detail
{

// A list that allocates only once it is long.
template <class Item> class short_list
{
  public:
    void add(const Item &item)
    {
        if (count_ < few_.size()) {
            few_[count_] = item;
        } else {
            if (many_.empty())
                many_.assign(few_.begin(), few_.end());
            many_.push_back(item);
        }
        count_++;
    }

    const Item *data() const noexcept
    {
        return many_.empty() ? few_.data() : many_.data();
    }

    int count() const noexcept
    {
        return count_ < INT_MAX ? static_cast<int>(count_) : INT_MAX;
    }

  private:
    size_t count_ = 0;
    std::array<Item, 4> few_{};
    std::vector<Item> many_;
};

// How a task with a handle failed. Those that come after it share this, to pass its exception on.
struct task_outcome {
    failure failed;
    std::atomic<bool> is_reported{false};
};

using outcomes = std::vector<std::shared_ptr<task_outcome>>;

// For a task that is discarded: takes over the exception of the earlier task that caused that.
inline void inherit_exception(failure &heir, const outcomes &earlier) noexcept
{
    for (const auto &outcome : earlier) {
        if (std::exception_ptr exception = outcome->failed.peek()) {
            heir.keep(exception);
            outcome->is_reported = true;
            return;
        }
    }
}

struct task_access;

} // namespace detail

// Each setter stands for the field of weir_task_spec that has its name.
class task_options
{
  public:
    task_options &pool(const weir::pool &where) noexcept
    {
        native_.pool = where.native();
        return *this;
    }
    task_options &priority(weir_priority level) noexcept
    {
        native_.priority = level;
        return *this;
    }
    // The text must outlive the task.
    task_options &name(const char *text) noexcept
    {
        native_.name = text;
        return *this;
    }
    task_options &share_threads(bool shares = true) noexcept
    {
        native_.share_threads = shares;
        return *this;
    }
    task_options &no_wait(bool refuses = true) noexcept
    {
        native_.no_wait = refuses;
        return *this;
    }
    task_options &admit_timeout(duration timeout) noexcept
    {
        native_.admit_timeout = timeout.native_field();
        return *this;
    }

    // The task starts once these have ended. If one throws, it is skipped, and fails with the
    // same exception. They must not be joined until the task has been spawned.
    template <class... Tasks> task_options &after(const Tasks &...earlier)
    {
        (add_earlier(earlier), ...);
        return *this;
    }

    // Among a group's members, a writer of an address follows all its earlier users, and a reader
    // follows its last writer.
    template <class... Objects> task_options &reads(const Objects *...addresses)
    {
        (uses_.add({addresses, false}), ...);
        return *this;
    }

    template <class... Objects> task_options &writes(const Objects *...addresses)
    {
        (uses_.add({addresses, true}), ...);
        return *this;
    }

  private:
    friend struct detail::task_access;

    template <class Result> void add_earlier(const task<Result> &earlier)
    {
        weir_task *handle = earlier.checked("weir::after");
        earlier_.push_back(earlier.state_);
        after_.add(handle);
    }

    template <class Result> void add_earlier(const shared_task<Result> &earlier)
    {
        add_earlier(earlier.held());
    }

    weir_task_spec native_{};
    detail::short_list<weir_task *> after_;
    detail::short_list<weir_use> uses_;
    detail::outcomes earlier_;
};

// Short for task_options().after(...), and so on.
template <class... Tasks> task_options after(const Tasks &...earlier)
{
    task_options options;
    options.after(earlier...);
    return options;
}

template <class... Objects> task_options reads(const Objects *...addresses)
{
    task_options options;
    options.reads(addresses...);
    return options;
}

template <class... Objects> task_options writes(const Objects *...addresses)
{
    task_options options;
    options.writes(addresses...);
    return options;
}

} // namespace weir

#endif
