// weir/group.hpp: the owner of any number of tasks, which waits for them as its scope ends.
#ifndef WEIR_GROUP_HPP
#define WEIR_GROUP_HPP

#include "task.hpp"

namespace weir
{

// Each setter stands for the field of weir_group_options that has its name.
class group_options
{
  public:
    group_options &pool(const weir::pool &where) noexcept
    {
        native_.pool = where.native();
        return *this;
    }
    group_options &limit(int most) noexcept
    {
        native_.limit = most;
        return *this;
    }
    group_options &backlog(int most) noexcept
    {
        native_.backlog = most;
        return *this;
    }
    group_options &rate(double a_second) noexcept
    {
        native_.rate = a_second;
        return *this;
    }
    group_options &keep_going(bool keeps = true) noexcept
    {
        native_.keep_going = keeps;
        return *this;
    }
    group_options &first_success(bool races = true) noexcept
    {
        native_.first_success = races;
        return *this;
    }
    group_options &first_to_end(bool races = true) noexcept
    {
        native_.first_to_end = races;
        return *this;
    }
    group_options &share_threads(bool shares = true) noexcept
    {
        native_.share_threads = shares;
        return *this;
    }
    group_options &timeout(duration length) noexcept
    {
        native_.timeout = length.native_field();
        return *this;
    }
    group_options &token(const weir::token &canceller) noexcept
    {
        native_.token = canceller.native();
        token_ = canceller.token_;
        return *this;
    }

  private:
    friend class group;
    weir_group_options native_{};
    std::shared_ptr<weir_token> token_;
};

namespace detail
{

// A member with no handle, which frees itself. `Earlier` is `nothing` unless it comes after tasks.
template <class Fn, class Earlier> struct member {
    Fn fn;
    failure &failed;
    Earlier earlier;

    static void *operator new(size_t)
    {
        return block_allocator<member>().allocate(1);
    }

    static void operator delete(void *self) noexcept
    {
        block_allocator<member>().deallocate(static_cast<member *>(self), 1);
    }

    static int run(void *arg) noexcept
    {
        std::unique_ptr<member> self(static_cast<member *>(arg));
        int status = self->failed.guard([&self] {
            static_cast<void>(std::move(self->fn)());
            return 0;
        });
        if (status != 0)
            abandon<Fn>(self);
        return status;
    }

    static void discard(void *arg) noexcept
    {
        std::unique_ptr<member> self(static_cast<member *>(arg));
        if constexpr (!std::is_same_v<Earlier, nothing>)
            inherit_exception(self->failed, self->earlier);
        abandon<Fn>(self);
    }
};

} // namespace detail

// The first exception of a member cancels the others, and is rethrown once all have ended.
// Declare a group after whatever its members use.
class group
{
  public:
    explicit group(const group_options &options = {})
        : pool_(options.native_.pool), token_(options.token_),
          keeps_going_(options.native_.keep_going),
          is_race_(options.native_.first_success || options.native_.first_to_end)
    {
        check(weir_group_create(&group_, &options.native_), "weir::group");
    }

    group(const group &) = delete;
    group &operator=(const group &) = delete;

    // Like wait, but silent about what wait has already thrown, and about a stop by its own token.
    // If an exception is ending the scope, it first cancels the members, and one of theirs goes to
    // the unthrown handler. A member, a task's exit() and the child of a fork() wait for nothing.
    // NOLINTNEXTLINE(bugprone-exception-escape): that is its job
    ~group() noexcept(false)
    {
        bool is_unwinding = std::uncaught_exceptions() > exceptions_at_start_;
        if (is_unwinding)
            weir_group_cancel(group_);
        int status =
            weir_exit_leaves_work_(group_, nullptr) ? -EDEADLK : weir_group_destroy(group_);
        if (status == -EDEADLK)
            leave_running();
        if (status == -EDEADLK || status == -ESTALE || is_spent_)
            return;
        std::exception_ptr exception = exception_for(status);
        if (!exception && (status == last_status_ || was_stopped(status)))
            return;
        if (!is_unwinding)
            throw_outcome(status, exception);
        else if (exception && (keeps_going_ || !was_joined_ || !*was_joined_))
            detail::report_orphaned(exception, "a member of a group that was being unwound");
    }

    // Queues a copy of `fn` as a member. Waits while the pool or the backlog is full. Returns false
    // if the group is cancelled, as by a member's exception: `fn` will not run, and wait says why.
    template <class Fn> bool spawn(Fn &&fn)
    {
        return start(weir_task_spec{}, std::forward<Fn>(fn), nothing{});
    }

    template <class Fn> bool spawn(Fn &&fn, const task_options &options)
    {
        return start(detail::task_access::spec(options), std::forward<Fn>(fn),
                     detail::task_access::earlier(options));
    }

    // The same for a member with a handle, which gives its result and lets others come after it.
    template <class Fn>
    task<detail::result_t<std::decay_t<Fn>>> submit(Fn &&fn, const task_options &options = {})
    {
        check(is_spent_ ? -ECANCELED : 0, "weir::group::submit");
        std::call_once(has_handles_,
                       [this] { was_joined_ = std::make_shared<std::atomic<bool>>(); });
        return detail::task_access::start(std::forward<Fn>(fn), options,
                                          {group_, pool_, &failed_, was_joined_, &last_status_});
    }

    // Waits until every member has ended, even if the caller is cancelled. Rethrows the first
    // exception. Else, if work was cut short other than by cancel, throws weir::cancelled or
    // std::errc::timed_out. A group that has thrown takes no more members, unless it keeps going.
    void wait()
    {
        unsigned round = rounds_;
        int status = weir_group_wait(group_);
        if (status == -EDEADLK || status == -ESTALE)
            detail::throw_status(status, "weir::group::wait");
        std::exception_ptr exception = exception_for(status);
        if (keeps_going_)
            exception = end_round(round, status, exception);
        else if (exception || is_error(status))
            is_spent_ = true;
        throw_outcome(status, exception);
    }

    // Cancels the members, for good, and does not wait.
    void cancel() noexcept
    {
        was_told_to_cancel_ = true;
        weir_group_cancel(group_);
    }

    // Members that have started go on, and none starts until the new bound allows; 0 is unbounded.
    // The group must have been made with a limit or a rate.
    void set_limit(int most)
    {
        check(weir_group_set_limit(group_, most), "weir::group::set_limit");
    }

    void set_rate(double a_second)
    {
        check(weir_group_set_rate(group_, a_second), "weir::group::set_rate");
    }

    weir_group *native() const noexcept
    {
        return group_;
    }

  private:
    template <class Fn, class Earlier>
    bool start(weir_task_spec spec, Fn &&fn, const Earlier &earlier)
    {
        using member = detail::member<std::decay_t<Fn>, Earlier>;
        check(is_spent_ ? -ECANCELED : 0, "weir::group::spawn");
        std::unique_ptr<member> made(new member{std::forward<Fn>(fn), failed_, earlier});
        spec.fn = member::run;
        spec.discard = member::discard;
        spec.arg = made.get();
        spec.group = group_;
        int status = weir_submit(&spec, nullptr);
        if (status == 0) {
            (void)made.release();
            if (last_status_ != 0)
                last_status_ = 0;
        } else if (status != -ECANCELED || weir_cancelled()) {
            // To throw at the owner now would hide the exception that has cancelled the group.
            detail::throw_status(status, "weir::group::spawn");
        } else {
            detail::abandon<std::decay_t<Fn>>(made);
        }
        return status == 0;
    }

    bool was_stopped(int status) const noexcept
    {
        return status == -ECANCELED && weir_token_is_cancelled(token_.get());
    }

    void leave_running() noexcept
    {
        const char *owner = "a member of a group that another destroyed";
        detail::keep_for_ever(shared_failure_, group_);
        failed_.lose_owner(owner);
        if (failed_.is_set() && !is_spent_)
            detail::report_orphaned(failed_.peek(), owner);
    }

    // The losers of a race that was won have failed at nothing.
    std::exception_ptr exception_for(int status) noexcept
    {
        if (status != 0 || !is_race_)
            return failed_.peek();
        if (std::exception_ptr exception = failed_.take())
            detail::report_superseded(exception);
        return nullptr;
    }

    // A group that keeps going forgets what a wait throws, except for waits that had begun by then.
    std::exception_ptr end_round(unsigned round, int status, const std::exception_ptr &exception)
    {
        std::lock_guard<std::mutex> held(round_lock_);
        last_status_ = status;
        if (!exception)
            return status == detail::threw && round != rounds_ ? last_exception_ : nullptr;
        last_exception_ = exception;
        rounds_++;
        (void)failed_.take();
        return exception;
    }

    // weir goes on giving the status of an exception that a keep_going group has thrown and
    // forgotten, if the group was also cancelled.
    bool is_error(int status) const noexcept
    {
        return status != 0 && !(status == -ECANCELED && was_told_to_cancel_) &&
               !(status == detail::threw && rounds_ > 0);
    }

    void throw_outcome(int status, const std::exception_ptr &exception) const
    {
        if (exception)
            std::rethrow_exception(exception);
        if (is_error(status))
            detail::throw_status(status, "weir::group");
    }

    weir_group *group_ = nullptr;
    weir_pool *const pool_;
    const std::shared_ptr<weir_token> token_;
    const std::shared_ptr<detail::failure> shared_failure_ = std::make_shared<detail::failure>();
    detail::failure &failed_ = *shared_failure_;
    std::once_flag has_handles_;
    std::shared_ptr<std::atomic<bool>> was_joined_; // see detail::membership
    const bool keeps_going_, is_race_;
    std::atomic<bool> was_told_to_cancel_{false};
    std::mutex round_lock_; // never held across a wait
    std::exception_ptr last_exception_;
    std::atomic<unsigned> rounds_{0};
    std::atomic<int> last_status_{0};
    std::atomic<bool> is_spent_{false}; // wait has thrown, and the group cannot go on
    const int exceptions_at_start_ = std::uncaught_exceptions();
};

} // namespace weir

#endif
