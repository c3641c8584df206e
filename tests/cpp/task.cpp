// task.cpp: tasks with handles, and the calls that wrap a callable.
#include "support.hpp"

POOL_TEST(task, returns_values_references_and_nothing)
{
    CHECK(weir::spawn([] { return std::string("x"); }).join() == "x");
    int place = 0;
    CHECK(&weir::spawn([&]() -> int & { return place; }).join() == &place);
    weir::spawn([&] { place = 3; }).join();
    CHECK(place == 3);
    CHECK(weir::spawn([own = tracked(4)]() mutable { return std::move(own); }).join().value == 4);
}

POOL_TEST(task, releases_its_captures_as_it_ends_and_lends_its_result)
{
    auto task = weir::spawn([own = tracked(1)] { return own.value; });
    CHECK(task.get() == 1 && &task.get() == &task.get() && tracked::alive == 0);
    auto moved = std::move(task);
    CHECK(moved.joinable() && moved.join() == 1 && !moved.joinable());
    CHECK(fails_with(std::errc::invalid_argument, [&] { moved.join(); }));
}

POOL_TEST(task, rethrows_in_get_and_in_join)
{
    auto task = weir::spawn([] { throw oops{5}; });
    CHECK(oops_from([&] { task.get(); }) == 5);
    CHECK(oops_from([&] { task.join(); }) == 5);
}

POOL_TEST(task, is_cancelled_through_its_waits)
{
    counter started{0};
    auto task = weir::spawn([&, own = tracked(1)] { sleep_until_cancelled(started); });
    await(started);
    CHECK(!task.wait_for(100us));
    task.cancel();
    CHECK(is_cancelled([&] { task.get(); }));
    CHECK(is_cancelled([&] { task.join(); }));
}

POOL_TEST(task, that_is_not_joined_is_awaited_and_its_exception_reported)
{
    collect_unthrown();
    {
        auto task = weir::spawn([] { throw oops{1}; });
        task = weir::spawn([] { throw oops{2}; });
        CHECK(take_unthrown() == std::vector{1});
    }
    CHECK(take_unthrown() == std::vector{2});
}

POOL_TEST(task, is_cancelled_if_an_exception_ends_its_scope)
{
    counter started{0};
    CHECK(oops_from([&] {
              auto task = weir::spawn([&] { sleep_until_cancelled(started); });
              throw oops{1};
          }) == 1);
}

TEST(task, an_exception_that_nobody_takes_is_named_on_stderr)
{
    std::string text =
        stderr_of([] { return weir::spawn([] { throw std::runtime_error("disk full"); }); });
    CHECK(text == "weir: a task that nobody joined ended with an exception: disk full\n");
}

TEST(task, a_refused_one_throws_and_keeps_nothing)
{
    weir::pool pool(weir::pool_options().workers(1).capacity(1));
    auto options = weir::task_options().pool(pool);
    counter released{0};
    auto holder = weir::spawn([&] { hold_until(released); }, options);
    auto try_spawn = [&] { return weir::spawn([own = tracked(1)] {}, options); };
    options.admit_timeout(0s);
    CHECK(fails_with(std::errc::timed_out, try_spawn));
    options.no_wait();
    CHECK(fails_with(std::errc::resource_unavailable_try_again, try_spawn));
    CHECK(tracked::alive == 0);
    released++;
}

POOL_TEST(calls, pass_on_results_and_exceptions)
{
    CHECK(weir::blocking([] { return tracked(1); }).value == 1);
    CHECK(weir::within(1h, [] { return 2; }) == 2);
    CHECK(oops_from([] { weir::blocking([] { throw oops{3}; }); }) == 3);
    CHECK(oops_from([] { weir::shield([] { throw oops{4}; }); }) == 4);
}

POOL_TEST(calls, a_timeout_cancels_all_but_what_is_shielded)
{
    CHECK(fails_with(std::errc::timed_out, [] {
        weir::within(0s, [] {
            CHECK(weir::is_cancelled() && is_cancelled(&weir::yield));
            weir::shield(weir::throw_if_cancelled);
            weir::throw_if_cancelled();
        });
    }));
    CHECK(fails_with(std::errc::timed_out, [] {
        weir::within(1ms, [] { weir::sleep_for(std::chrono::hours::max()); });
    }));
    CHECK(oops_from([] { weir::within(0s, [] { throw oops{1}; }); }) == 1);
}

POOL_TEST(task, one_that_fails_or_never_runs_cancels_those_that_it_has_captured)
{
    counter started{0};
    auto sleeper = [&] { return weir::spawn([&] { sleep_until_cancelled(started); }); };
    auto thrower = [&] { return [held = sleeper()] { throw oops{1}; }; };
    CHECK(oops_from([&] { weir::spawn(thrower()).join(); }) == 1);
    CHECK(oops_from([&] { weir::group().spawn(thrower()); }) == 1);

    auto first = sleeper();
    auto after_first = weir::after(first);
    auto second = weir::spawn([held = std::move(first)] {}, after_first);
    second.cancel();
    CHECK(is_cancelled([&] { second.join(); }));

    auto gate = sleeper();
    weir::group group;
    CHECK(group.spawn(thrower(), weir::after(gate)));
    group.cancel();
    CHECK(!group.spawn(thrower()));
    gate.cancel();
}

POOL_TEST(calls, an_inherited_value_reaches_tasks_and_loops)
{
    static const weir::inherited<const int> request, other;
    const int outer = 1, inner = 2;
    request.with(outer, [&] {
        CHECK(weir::spawn([] { return request.get(); }).join() == &outer && !other.get());
        request.with(inner,
                     [] { weir::for_each(0, 9, [](int64_t) { CHECK(*request.get() == 2); }); });
        CHECK(request.get() == &outer);
    });
    CHECK(!request.get());
}

static_assert(weir::duration(1.5ms).native() == WEIR_US(1500));
static_assert(weir::duration(0.25ns).native() == 1 && weir::duration(-1s).native() == 0);
static_assert(weir::duration(std::chrono::hours::max()).native() == WEIR_FOREVER);
static_assert(weir::forever.native() == WEIR_FOREVER && weir::no_time.native_field() < 0);
