// joins.cpp: a task that its joiner runs in place has exceptions of its own.
#include "support.hpp"

// Keeps that many workers computing, so that only a joiner can run what is queued.
class busy_workers
{
  public:
    explicit busy_workers(int count)
    {
        for (int i = 0; i < count; i++) {
            group_.spawn([this] {
                started_++;
                compute_until(released_);
            });
        }
        compute_until(started_, count);
    }

    ~busy_workers()
    {
        released_++;
    }

  private:
    counter started_{0}, released_{0};
    weir::group group_;
};

// Runs the body on the main thread, and in a task with and without share_threads.
static void as_each_joiner(void (*body)(bool shares))
{
    for (int workers : {1, 2, 8}) {
        weir::pool pool(workers);
        for (bool shares : {false, true}) {
            auto joiner = [&] {
                busy_workers others(workers - 1);
                body(shares);
            };
            auto task = weir::spawn(joiner, weir::task_options().pool(pool).share_threads(shares));
            task.wait();
            task.join();
        }
    }
    // An outside thread runs tasks beside busy workers only if nobody has chosen their number, and
    // only if it has the stack, which the runner may have made small.
    CHECK(unsetenv("WEIR_WORKERS") == 0);
    weir::pool(weir::pool_options().stack_size(1 << 20)).run([&] {
        busy_workers all(weir::workers());
        body(false);
    });
}

static bool has_no_exception()
{
    return !std::current_exception() && std::uncaught_exceptions() == 0;
}

// Waits in a handler, and then leaves it by the same exception.
static void throw_on(std::thread::id joiner, int number)
{
    CHECK(std::this_thread::get_id() == joiner && has_no_exception());
    try {
        throw oops{number};
    } catch (const oops &) {
        weir::sleep_for(10us);
        throw;
    }
}

static void join_in_place(bool shares)
{
    auto joiner = std::this_thread::get_id();
    auto options = weir::task_options().share_threads(shares);
    auto kept = weir::spawn([] { return std::make_exception_ptr(oops{2}); }, options).join();
    CHECK(oops_from([&] { weir::spawn([&] { throw_on(joiner, 3); }, options).join(); }) == 3);
    CHECK(oops_from([&] { std::rethrow_exception(kept); }) == 2);
}

static void wait_in_place(bool shares)
{
    auto joiner = std::this_thread::get_id();
    CHECK(oops_from([&] {
              weir::group group(weir::group_options().share_threads(shares));
              group.spawn([&] { throw_on(joiner, 4); });
          }) == 4);
}

template <void (*Join)(bool)> static void join_in_a_handler(bool shares)
{
    try {
        throw oops{1};
    } catch (const oops &) {
        std::exception_ptr handled = std::current_exception();
        Join(shares);
        CHECK(std::current_exception() == handled && std::uncaught_exceptions() == 0);
        CHECK(oops_from([] { throw; }) == 1);
    }
    CHECK(has_no_exception());
}

template <void (*Join)(bool)> static void join_while_unwinding(bool shares)
{
    struct joins_as_it_ends {
        bool shares;
        ~joins_as_it_ends()
        {
            CHECK(oops_from([this] { Join(shares); }) == -1);
            CHECK(std::uncaught_exceptions() == 1 && !std::current_exception());
        }
    };
    CHECK(oops_from([&] {
              joins_as_it_ends local{shares};
              throw oops{1};
          }) == 1);
    CHECK(has_no_exception());
}

TEST(joins, in_a_handler_keep_its_exception_apart)
{
    as_each_joiner(join_in_a_handler<join_in_place>);
    as_each_joiner(join_in_a_handler<wait_in_place>);
}

TEST(joins, while_unwinding_keep_the_exception_in_flight_apart)
{
    as_each_joiner(join_while_unwinding<join_in_place>);
    as_each_joiner(join_while_unwinding<wait_in_place>);
}
