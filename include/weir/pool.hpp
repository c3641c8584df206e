// weir/pool.hpp: a pool that ends with its scope.
#ifndef WEIR_POOL_HPP
#define WEIR_POOL_HPP

#include "call.hpp"

#include <memory>

namespace weir
{

// Each setter stands for the field of weir_pool_options that has its name.
class pool_options
{
  public:
    pool_options &workers(int count) noexcept
    {
        native_.workers = count;
        return *this;
    }
    pool_options &capacity(size_t tasks) noexcept
    {
        native_.capacity = tasks;
        return *this;
    }
    pool_options &overdraft(int tasks) noexcept
    {
        native_.overdraft = tasks;
        return *this;
    }
    pool_options &stack_size(size_t bytes) noexcept
    {
        native_.stack_size = bytes;
        return *this;
    }
    pool_options &pinning(weir_pinning mode) noexcept
    {
        native_.pinning = mode;
        return *this;
    }
    pool_options &blocking_threads(int most) noexcept
    {
        native_.blocking_threads = most;
        return *this;
    }
    pool_options &spare_threads(int most) noexcept
    {
        native_.spare_threads = most;
        return *this;
    }
    pool_options &block_signals(bool blocks = true) noexcept
    {
        native_.block_signals = blocks;
        return *this;
    }
    pool_options &name(const char *text) noexcept
    {
        native_.name = text;
        return *this;
    }
    // Nobody waits for these two, so an exception from either ends the program.
    pool_options &on_start(std::function<void(int worker)> hook) noexcept
    {
        hooks_.on_start = std::move(hook);
        return *this;
    }
    pool_options &on_stop(std::function<void(int worker)> hook) noexcept
    {
        hooks_.on_stop = std::move(hook);
        return *this;
    }

  private:
    friend class pool;
    struct hooks {
        std::function<void(int)> on_start, on_stop;
    };

    weir_pool_options native_{};
    hooks hooks_;
};

// Most programs need none: work goes to the pool that its caller runs in, else to a default one.
class pool
{
  public:
    explicit pool(int workers = 0) : pool(pool_options().workers(workers))
    {
    }

    explicit pool(const pool_options &options) : hooks_(std::make_shared<hooks>(options.hooks_))
    {
        weir_pool_options native = options.native_;
        native.arg = hooks_.get();
        if (hooks_->on_start)
            native.on_start = call_hook<&hooks::on_start>;
        if (hooks_->on_stop)
            native.on_stop = call_hook<&hooks::on_stop>;
        check(weir_pool_create(&pool_, &native), "weir::pool");
    }

    pool(const pool &) = delete;
    pool &operator=(const pool &) = delete;

    // Waits for all of its work, and cancels none. Its own work, or a task's exit(), leaves it
    // running.
    ~pool()
    {
        if (weir_exit_leaves_work_(nullptr, nullptr) || weir_pool_destroy(pool_) == -EDEADLK)
            detail::keep_for_ever(hooks_, pool_);
    }

    // Calls `fn` on this thread, and gives this pool whatever work it starts.
    template <class Fn> detail::result_t<Fn> run(Fn &&fn) const
    {
        auto enter = [this](weir_fn *call, void *arg) { return weir_run(pool_, call, arg); };
        return detail::call_through("weir::pool::run", enter, std::forward<Fn>(fn));
    }

    int workers() const
    {
        return workers_of(pool_);
    }

    void set_active(int active) const
    {
        check(weir_pool_set_active(pool_, active), "weir::pool::set_active");
    }

    weir_stats stats() const noexcept
    {
        return stats_of(pool_);
    }

    weir_pool *native() const noexcept
    {
        return pool_;
    }

  private:
    using hooks = pool_options::hooks;
    friend int workers();
    friend weir_stats stats() noexcept;

    template <std::function<void(int)> hooks::*Hook>
    static void call_hook(int worker, void *all) noexcept
    {
        (static_cast<hooks *>(all)->*Hook)(worker);
    }

    static int workers_of(weir_pool *native)
    {
        int count = weir_pool_workers(native);
        check(count < 0 ? count : 0, "weir::workers");
        return count;
    }

    static weir_stats stats_of(weir_pool *native) noexcept
    {
        weir_stats now;
        weir_pool_stats(native, &now);
        return now;
    }

    std::shared_ptr<hooks> hooks_;
    weir_pool *pool_ = nullptr;
};

// The worker count of the pool that the caller's work goes to.
inline int workers()
{
    return pool::workers_of(nullptr);
}

// That pool's counters.
inline weir_stats stats() noexcept
{
    return pool::stats_of(nullptr);
}

} // namespace weir

#endif
