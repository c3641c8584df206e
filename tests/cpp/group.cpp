// group.cpp: weir::group.
#include "support.hpp"

POOL_TEST(group, waits_as_its_scope_ends)
{
    counter sum{0};
    {
        weir::group group;
        for (int i = 1; i <= 100; i++)
            CHECK(group.spawn(
                [&, own = tracked(i)] { group.spawn([&, n = own.value] { sum += n; }); }));
    }
    CHECK(sum == 5050 && tracked::alive == 0);
}

static void spawn_a_failure_among_sleepers(weir::group &group, counter &started)
{
    for (int i = 0; i < 3; i++)
        group.spawn([&, own = tracked(i)] { sleep_until_cancelled(started); });
    group.spawn([&] {
        await(started, 3);
        throw oops{1};
    });
}

POOL_TEST(group, the_first_exception_cancels_the_rest_and_leaves_the_scope)
{
    counter started{0};
    CHECK(oops_from([&] {
              weir::group group;
              spawn_a_failure_among_sleepers(group, started);
          }) == 1);
    CHECK(tracked::alive == 0);
}

POOL_TEST(group, that_has_thrown_from_wait_takes_no_more_and_ends_quietly)
{
    counter started{0};
    weir::group group;
    spawn_a_failure_among_sleepers(group, started);
    CHECK(oops_from([&] { group.wait(); }) == 1);
    CHECK(oops_from([&] { group.wait(); }) == 1);
    CHECK(is_cancelled([&] { group.spawn([] {}); }));
}

POOL_TEST(group, a_spawn_after_a_failure_does_not_hide_it)
{
    CHECK(oops_from([] {
              weir::group group(weir::group_options().limit(1).backlog(4));
              group.spawn([] { throw oops{1}; });
              while (group.spawn([own = tracked(0)] { CHECK(false); }))
                  continue;
              auto refused = group.submit([own = tracked(0)] { CHECK(false); });
              CHECK(oops_from([&] { refused.join(); }) == 1);
          }) == 1);
}

// Throws once it is cancelled, as cleanup that fails would.
static void fail_in_cleanup(counter &started, int number)
{
    try {
        sleep_until_cancelled(started);
    } catch (const weir::cancelled &) {
        throw oops{number};
    }
}

POOL_TEST(group, later_exceptions_go_to_the_handler)
{
    collect_unthrown();
    counter started{0};
    weir::group group;
    group.spawn([&] { fail_in_cleanup(started, 2); });
    await(started);
    group.spawn([] { throw oops{1}; });
    CHECK(oops_from([&] { group.wait(); }) == 1);
    CHECK(take_unthrown() == std::vector{2});
}

POOL_TEST(group, an_exception_that_ends_its_scope_cancels_it_and_loses_no_other)
{
    collect_unthrown();
    counter started{0};
    CHECK(oops_from([&] {
              weir::group group;
              group.spawn([&] { fail_in_cleanup(started, 2); });
              group.spawn([&] { fail_in_cleanup(started, 3); });
              await(started, 2);
              throw oops{1};
          }) == 1);
    CHECK(take_unthrown() == std::vector{2, 3});
}

struct runs_a_group_as_it_ends {
    int &thrown;
    ~runs_a_group_as_it_ends()
    {
        thrown = oops_from([] { weir::group().spawn([] { throw oops{2}; }); });
    }
};

POOL_TEST(group, that_is_made_during_unwinding_works_as_usual)
{
    int thrown = 0;
    CHECK(oops_from([&] {
              runs_a_group_as_it_ends local{thrown};
              throw oops{1};
          }) == 1);
    CHECK(thrown == 2);
}

POOL_TEST(group, says_why_work_was_cut_short_unless_it_was_told_to_cancel)
{
    counter started{0};
    auto sleeper = [&] { sleep_until_cancelled(started); };
    {
        weir::group group;
        group.spawn(sleeper);
        group.cancel();
        CHECK(!group.spawn(sleeper));
    }
    CHECK(fails_with(std::errc::timed_out,
                     [&] { weir::group(weir::group_options().timeout(1ms)).spawn(sleeper); }));
    CHECK(is_cancelled([&] {
        weir::token token;
        weir::group group(weir::group_options().token(token));
        group.spawn(sleeper);
        token.cancel();
        group.wait();
    }));
}

POOL_TEST(group, a_cancellation_that_is_not_its_own_is_a_failure)
{
    CHECK(is_cancelled([] { weir::group().spawn([] { throw weir::cancelled(); }); }));
}

POOL_TEST(group, that_keeps_going_starts_afresh_after_each_wait)
{
    counter ran{0};
    weir::group group(weir::group_options().keep_going().limit(1));
    for (int round = 0; round < 2; round++) {
        group.spawn([round] { throw oops{round}; });
        group.spawn([&] { ran++; });
        CHECK(oops_from([&] { group.wait(); }) == round && ran == round + 1);
    }
    group.wait();
}

static void add_a_member_that_is_skipped(weir::group &group)
{
    counter started{0};
    auto sleeper = group.submit([&] { sleep_until_cancelled(started); });
    CHECK(group.spawn([] { CHECK(false); }, weir::after(sleeper)));
    sleeper.cancel();
}

POOL_TEST(group, that_keeps_going_takes_more_after_a_skipped_member_and_reports_each)
{
    counter rounds{0};
    CHECK(is_cancelled([&] {
        weir::group group(weir::group_options().keep_going());
        add_a_member_that_is_skipped(group);
        CHECK(is_cancelled([&] { group.wait(); }));
        add_a_member_that_is_skipped(group);
        rounds++;
    }));
    CHECK(rounds == 1);
}

TEST(group, that_keeps_going_throws_at_all_who_wait_together)
{
    weir::pool pool(2);
    weir::semaphore gate(0);
    counter started{0};
    weir::group group(weir::group_options().pool(pool).keep_going());
    group.spawn([&] {
        started++;
        gate.acquire();
        throw oops{1};
    });
    await(started); // or one of the waits might run it
    auto wait = [&] { return oops_from([&] { group.wait(); }); };
    auto first = weir::spawn(wait, weir::task_options().pool(pool));
    auto second = weir::spawn(wait, weir::task_options().pool(pool));
    while (pool.stats().suspended < 3)
        std::this_thread::yield();
    gate.release();
    CHECK(first.join() == 1 && second.join() == 1);
}

POOL_TEST(group, a_race_throws_only_if_it_is_lost)
{
    collect_unthrown();
    auto race = [](const weir::group_options &options, bool has_success) {
        weir::group group(weir::group_options(options).limit(1));
        group.spawn([] { throw oops{1}; });
        if (has_success)
            group.spawn([] {});
    };
    race(weir::group_options().first_success(), true);
    CHECK(take_unthrown() == std::vector{1});
    CHECK(oops_from([&] { race(weir::group_options().first_success(), false); }) == 1);
    CHECK(oops_from([&] { race(weir::group_options().first_to_end(), true); }) == 1);
}

POOL_TEST(group, refuses_a_bad_option_and_a_wait_by_its_own_member)
{
    CHECK(fails_with(std::errc::invalid_argument,
                     [] { weir::group(weir::group_options().limit(-5)); }));
    weir::group group;
    group.spawn([&] {
        CHECK(fails_with(std::errc::resource_deadlock_would_occur, [&] { group.wait(); }));
    });
}

POOL_TEST(group, its_limit_can_rise_and_fall)
{
    counter started{0}, running{0};
    weir::group group(weir::group_options().limit(1));
    for (int i = 0; i < 3; i++)
        group.spawn([&] {
            started++;
            await(started, 3);
        });
    group.set_limit(3);
    group.wait();
    group.set_limit(1);
    for (int i = 0; i < 20; i++) {
        group.spawn([&] {
            CHECK(++running == 1);
            weir::yield();
            running--;
        });
    }
}

POOL_TEST(group, a_new_rate_frees_a_member_that_the_old_one_held)
{
    counter started{0};
    weir::group group(weir::group_options().rate(1e-6));
    group.spawn([&] { started++; });
    auto second = group.submit([&] { started++; });
    await(started);
    CHECK(!second.wait_for(1ms));
    group.set_rate(1e6);
    second.join();
    CHECK(started == 2);
}

POOL_TEST(group, refuses_a_bad_bound_and_one_that_it_was_not_made_for)
{
    weir::group plain, limited(weir::group_options().limit(1));
    CHECK(fails_with(std::errc::invalid_argument, [&] { plain.set_limit(1); }));
    CHECK(fails_with(std::errc::invalid_argument, [&] { plain.set_rate(1); }));
    CHECK(fails_with(std::errc::invalid_argument, [&] { limited.set_limit(-5); }));
    CHECK(fails_with(std::errc::invalid_argument, [&] { limited.set_rate(-5); }));
}

template <size_t Size, size_t Alignment> static void check_captures()
{
    struct alignas(Alignment) cargo {
        std::array<unsigned char, Size> bytes;
    };
    counter intact{0};
    weir::group group;
    for (int i = 0; i < 100; i++) {
        cargo own{};
        own.bytes.fill(static_cast<unsigned char>(i));
        auto inspect = [own, i, &intact] {
            intact += reinterpret_cast<uintptr_t>(&own) % Alignment == 0 &&
                      own.bytes.front() == i && own.bytes.back() == i;
        };
        group.spawn(inspect);
        if (i % 10 == 0)
            weir::spawn(inspect).get();
    }
    group.wait();
    CHECK(intact == 110);
}

POOL_TEST(group, tasks_keep_captures_of_any_size_and_alignment)
{
    check_captures<1024, 16>();
    check_captures<5000, 8>();
    check_captures<100, 256>();
}
