// weir/task.hpp: a task with a handle, and its result.
#ifndef WEIR_TASK_HPP
#define WEIR_TASK_HPP

#include "block.hpp"
#include "task_options.hpp"
#include "wait.hpp"

namespace weir
{

namespace detail
{

// The group that a task is spawned into. All null for a task of its own.
struct membership {
    weir_group *group;
    weir_pool *pool;
    failure *failed;
    std::shared_ptr<std::atomic<bool>> was_joined; // a join has thrown the group's exception
    std::atomic<int> *last_status;                 // which a new member makes stale
};

// Destroys the callable of work that failed or never ran, as if an exception were ending its scope.
// So the tasks that it owns are cancelled before they are waited for.
template <class Fn, class Owner> [[gnu::cold]] void abandon(Owner &owner) noexcept
{
    if constexpr (!std::is_trivially_destructible_v<Fn>) {
        auto reset = [](Owner *held) { held->reset(); };
        try {
            std::unique_ptr<Owner, decltype(reset)> held(std::addressof(owner), reset);
            throw nothing{};
        } catch (nothing) {
            // It has done its job.
        }
    }
}

template <class Result> struct task_result : task_outcome {
    std::optional<stored_t<Result>> result;
    std::shared_ptr<std::atomic<bool>> group_was_joined; // kept if it has the group's exception
};

// The handle keeps this alive until it has joined. The callable goes as the task ends, so that
// what it captured is released then.
template <class Result, class Fn> struct task_state : task_result<Result> {
    std::optional<Fn> fn;
    outcomes earlier;
    failure *group = nullptr;

    static int run(void *arg) noexcept
    {
        auto *self = static_cast<task_state *>(arg);
        self->earlier.clear();
        int status = self->failed.guard([self] {
            self->result.emplace(invoke_stored(std::move(*self->fn)));
            return 0;
        });
        self->end(status == -ECANCELED);
        return status;
    }

    static void discard(void *arg) noexcept
    {
        auto *self = static_cast<task_state *>(arg);
        inherit_exception(self->failed, self->earlier);
        self->earlier.clear();
        self->end(!self->failed.is_set());
    }

    // A member that a sibling's exception has cut short gives that, and not just "cancelled".
    void end(bool was_cut_short) noexcept
    {
        if (!this->result)
            abandon<Fn>(fn);
        fn.reset();
        if (!group)
            return;
        this->is_reported = this->failed.is_set() || was_cut_short;
        if (this->failed.is_set())
            group->keep(this->failed.peek());
        else if (std::exception_ptr cause = was_cut_short ? group->peek() : nullptr)
            this->failed.keep(cause);
        if (!this->failed.is_set() || this->failed.peek() != group->peek())
            this->group_was_joined.reset();
    }
};

// What the functions that spawn need of a task's and its options' private parts.
struct task_access {
    static weir_task_spec spec(const task_options &options) noexcept
    {
        weir_task_spec made = options.native_;
        made.after = options.after_.count() ? options.after_.data() : nullptr;
        made.after_count = options.after_.count();
        made.uses = options.uses_.count() ? options.uses_.data() : nullptr;
        made.use_count = options.uses_.count();
        return made;
    }

    static const outcomes &earlier(const task_options &options) noexcept
    {
        return options.earlier_;
    }

    // A group that is cancelled gives a task that never ran, whose join says why.
    template <class Fn>
    static auto start(Fn &&fn, const task_options &options, const membership &in)
    {
        using result = result_t<std::decay_t<Fn>>;
        using state = task_state<result, std::decay_t<Fn>>;
        auto made = std::allocate_shared<state>(block_allocator<state>());
        made->fn.emplace(std::forward<Fn>(fn));
        made->earlier = options.earlier_;
        made->group = in.failed;
        made->group_was_joined = in.was_joined;

        weir_task_spec native = spec(options);
        native.fn = state::run;
        native.discard = state::discard;
        native.arg = made.get();
        native.group = in.group;
        weir_task *handle = nullptr;
        int status = weir_submit(&native, &handle);
        if (status == 0 && in.group && *in.last_status != 0)
            *in.last_status = 0;
        if (status == -ECANCELED && in.group && !weir_cancelled())
            status = start_stand_in(*made, in, &handle);
        check(status, "weir::spawn");
        return task<result>(handle, std::move(made));
    }

    // A handle must stand for the refused member, so that later ones can still come after it.
    template <class State>
    static int start_stand_in(State &state, const membership &in, weir_task **handle)
    {
        state.earlier.clear();
        state.end(true);
        return weir_spawn(
            in.pool, [](void *) { return -ECANCELED; }, nullptr, handle);
    }
};

} // namespace detail

// The handle of one task. It can be moved, and waits for the task as its scope ends.
template <class Result = void> class [[nodiscard]] task
{
  public:
    task() noexcept = default;

    task(task &&other) noexcept
        : handle_(std::exchange(other.handle_, nullptr)), state_(std::move(other.state_))
    {
    }

    // First ends the task that it holds, as the destructor does.
    task &operator=(task &&other) noexcept
    {
        task taken(std::move(other));
        std::swap(handle_, taken.handle_);
        std::swap(state_, taken.state_);
        return *this;
    }

    // Waits for a task that was not joined, and cancels it first if an exception is ending the
    // scope. It cannot throw, so the task's own exception goes to the unthrown handler. The task
    // itself, a task's exit() and the child of a fork() wait for nothing.
    ~task()
    {
        if (!handle_)
            return;
        if (std::uncaught_exceptions() > exceptions_at_start_)
            weir_task_cancel(handle_);
        int status = weir_exit_leaves_work_(nullptr, handle_) ? -EDEADLK : weir_join(handle_);
        if (status == -EDEADLK) {
            state_->failed.lose_owner("a task that destroyed its own handle");
            detail::keep_for_ever(state_, handle_);
        }
        if (status == -EDEADLK || status == -ESTALE || state_->is_reported)
            return;
        if (std::exception_ptr exception = state_->failed.peek())
            detail::report_orphaned(exception, "a task that nobody joined");
        else if (status == -ENOMEM)
            detail::report_orphaned(std::make_exception_ptr(std::bad_alloc()), "a task's start");
    }

    // Waits until the task has ended, even if the caller is cancelled, and gives up the handle.
    // Returns its result, or rethrows its exception; weir::cancelled if it was cut short.
    Result join()
    {
        int status = weir_join(checked("weir::task::join"));
        if (status == -EDEADLK)
            detail::throw_status(status, "weir::task::join");
        handle_ = nullptr;
        auto state = std::move(state_);
        if (state->group_was_joined)
            *state->group_was_joined = true;
        state->failed.check(status, "weir::task::join");
        return detail::from_stored<Result>(*state->result);
    }

    // Like join, but it keeps the handle and returns a reference, so any number may call it. It
    // throws weir::cancelled if the caller is cancelled while it waits.
    std::add_lvalue_reference_t<Result> get() const
    {
        wait();
        if (state_->failed.is_set())
            state_->is_reported = true;
        state_->failed.check(state_->result ? 0 : -ECANCELED, "weir::task::get");
        if constexpr (!std::is_void_v<Result>)
            return *state_->result;
    }

    // Waits for the task's end, whatever its outcome.
    void wait() const
    {
        check(weir_task_wait(checked("weir::task::wait"), WEIR_FOREVER), "weir::task::wait");
    }

    // False if the timeout ran out first.
    [[nodiscard]] bool wait_for(duration timeout) const
    {
        int status = weir_task_wait(checked("weir::task::wait_for"), timeout.native());
        return detail::check_in_time(status, "weir::task::wait_for");
    }

    // Cancels the task and all work under it, and does not wait.
    void cancel() const noexcept
    {
        weir_task_cancel(handle_);
    }

    bool joinable() const noexcept
    {
        return handle_ != nullptr;
    }

    weir_task *native() const noexcept
    {
        return handle_;
    }

  private:
    friend struct detail::task_access;
    friend class task_options;

    task(weir_task *handle, std::shared_ptr<detail::task_result<Result>> state) noexcept
        : handle_(handle), state_(std::move(state))
    {
    }

    weir_task *checked(const char *call) const
    {
        check(handle_ ? 0 : -EINVAL, call);
        return handle_;
    }

    weir_task *handle_ = nullptr;
    std::shared_ptr<detail::task_result<Result>> state_;
    int exceptions_at_start_ = std::uncaught_exceptions();
};

// Queues a copy of `fn` as a task. Waits while the pool is at capacity.
template <class Fn>
task<detail::result_t<std::decay_t<Fn>>> spawn(Fn &&fn, const task_options &options = {})
{
    return detail::task_access::start(std::forward<Fn>(fn), options, {});
}

} // namespace weir

#endif
