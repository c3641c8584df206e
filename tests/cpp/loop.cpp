// loop.cpp: loops over indices, ranges, elements and boxes.
#include "support.hpp"

static bool are_all(const std::vector<int> &visits, int count)
{
    return std::all_of(visits.begin(), visits.end(), [count](int each) { return each == count; });
}

POOL_TEST(loop, each_form_visits_everything_once)
{
    std::vector<int> visits(3000);
    int *cell = visits.data();
    auto visit = [cell, own = tracked(1)](int64_t i) { cell[i] += own.value; };
    CHECK(weir::for_each(0, visits.size(), visit).completed && are_all(visits, 1));
    weir::for_each(0, visits.size(), visit, weir::loop_options().by_index());
    auto add = [](int &each) { each++; };
    weir::for_each(visits, add);
    weir::for_each(visits.begin(), visits.end(), add);
    weir::for_range(-1000, 2000, [&](int64_t begin, int64_t end) {
        std::for_each(cell + 1000 + begin, cell + 1000 + end, add);
    });
    CHECK(are_all(visits, 5));
}

POOL_TEST(loop, boxes_cover_the_space_and_fit_the_tile)
{
    std::vector<int> visits(30 * 50);
    int64_t widest = 50;
    auto visit = [&](const weir::box<2> &part) {
        CHECK(part.end[1] - part.begin[1] <= widest);
        for (int64_t row = part.begin[0]; row < part.end[0]; row++) {
            for (int64_t column = part.begin[1]; column < part.end[1]; column++)
                visits[static_cast<size_t>(row * 50 + column)]++;
        }
    };
    weir::for_box(weir::box<2>{{0, 0}, {30, 50}}, visit);
    widest = 8;
    weir::for_box(weir::box<2>{{0, 0}, {30, 50}}, {4, 8}, visit);
    CHECK(are_all(visits, 2));
}

POOL_TEST(loop, takes_empty_and_extreme_ranges_and_refuses_what_does_not_fit)
{
    counter calls{0};
    auto count = [&](int64_t) { calls++; };
    weir::for_each(5, 5, count);
    weir::for_each(5, 0, count);
    weir::for_each(INT64_MAX - 3, INT64_MAX, count);
    CHECK(fails_with(std::errc::value_too_large, [&] { weir::for_each(0, UINT64_MAX, count); }));
    CHECK(fails_with(std::errc::invalid_argument,
                     [&] { weir::for_each(0, 9, count, weir::loop_options().grain(-1)); }));
    CHECK(calls == 3);
}

POOL_TEST(loop, an_exception_cancels_the_other_bodies)
{
    counter started{0};
    auto body = [&](int64_t i) {
        tracked local(0);
        if (i < 3)
            sleep_until_cancelled(started);
        await(started, 3);
        throw oops{3};
    };
    CHECK(oops_from([&] { weir::for_each(0, 4, body, weir::loop_options().limit(4)); }) == 3);
    auto endless = [](int64_t i) {
        if (i == 100)
            throw oops{1};
    };
    CHECK(oops_from([&] { weir::for_each(0, INT64_MAX, endless); }) == 1);
}

POOL_TEST(loop, that_keeps_going_runs_every_index_and_loses_no_exception)
{
    collect_unthrown();
    counter calls{0};
    auto body = [&](int64_t i) {
        calls++;
        if (i % 100 == 0)
            throw oops{1};
    };
    CHECK(oops_from([&] { weir::for_each(0, 1000, body, weir::loop_options().keep_going()); }) ==
          1);
    CHECK(calls == 1000 && take_unthrown().size() == 9);
}

POOL_TEST(loop, a_body_may_break_or_stop)
{
    weir::flow ending = weir::flow::break_loop;
    auto body = [&](int64_t i) { return i >= 77 ? ending : weir::flow::go_on; };
    weir::loop_result result =
        weir::for_each(0, INT64_MAX, body, weir::loop_options().from_front());
    CHECK(result.broke && result.lowest_break == 77);
    ending = weir::flow::stop;
    result = weir::for_each(0, INT64_MAX, body);
    CHECK(!result.completed && !result.broke);
}

POOL_TEST(loop, obeys_its_limit_timeout_and_token)
{
    counter started{0};
    auto sleeper = [&](int64_t i) {
        CHECK(weir::lane() >= 0 && weir::lane() < 2 &&
              (!weir::should_exit(i) || weir::is_cancelled()));
        sleep_until_cancelled(started);
    };
    CHECK(fails_with(std::errc::timed_out, [&] {
        weir::for_each(0, 9, sleeper, weir::loop_options().limit(2).timeout(2ms));
    }));
    CHECK(started <= 2 && weir::lane() == -1);
    weir::token token;
    token.cancel();
    CHECK(is_cancelled([&] { weir::for_each(0, 9, sleeper, weir::loop_options().token(token)); }));
}

POOL_TEST(loop, that_was_quick_still_obeys_its_limit_and_token)
{
    counter started{0};
    std::function<void()> slow;
    auto body = [&](int64_t i) {
        if (slow && i >= 500)
            slow();
    };
    auto after_quick_runs = [&](const weir::loop_options &options, std::function<void()> turned) {
        slow = nullptr;
        started = 0;
        for (int run = 0; run < 20; run++)
            weir::for_each(0, 1000, body);
        slow = std::move(turned);
        weir::for_each(0, 1000, body, options);
    };
    after_quick_runs(weir::loop_options().limit(10), [&] { started++, await(started, 10); });
    CHECK(started == 500);
    weir::token token;
    auto options = weir::loop_options().limit(1).token(token);
    auto cancel = [&] { started++, token.cancel(); };
    CHECK(is_cancelled([&] { after_quick_runs(options, cancel); }) && started <= 1000 / 16);
    weir::token second;
    options.by_index().token(second);
    auto cancel_second = [&] { started++, second.cancel(); };
    CHECK(is_cancelled([&] { after_quick_runs(options, cancel_second); }) && started == 1);
}

POOL_TEST(loop, reports_progress_and_passes_on_its_exception)
{
    auto options = weir::loop_options().on_progress([](uint64_t done, uint64_t total) {
        if (done == total)
            throw oops{static_cast<int>(done)};
    });
    CHECK(oops_from([&] {
              weir::for_each(
                  0, 12, [](int64_t) {}, options);
          }) == 12);
}

POOL_TEST(loop, an_exception_from_on_progress_cancels_the_bodies)
{
    counter started{0};
    auto body = [&](int64_t index) {
        if (index == 0)
            sleep_until_cancelled(started);
        await(started);
        weir::sleep_for(1ms);
    };
    auto options = weir::loop_options().limit(2).from_front().on_progress(
        [](uint64_t, uint64_t) { throw oops{1}; });
    CHECK(oops_from([&] { weir::for_each(0, 1000000, body, options); }) == 1);
    CHECK(oops_from([&] { weir::for_each(0, 0, body, options); }) == 1);
    CHECK(!weir::is_cancelled());
}

POOL_TEST(loop, invoke_calls_each_and_cancels_those_that_have_begun)
{
    int a = 0, b = 0;
    weir::invoke([&] { a++; }, [&] { return b += 2; }, [] {});
    CHECK(a == 1 && b == 2);
    counter started{0};
    auto thrower = [&] {
        if (weir::workers() > 1)
            await(started);
        throw oops{1};
    };
    CHECK(oops_from([&] { weir::invoke(thrower, [&] { sleep_until_cancelled(started); }); }) == 1);
}

POOL_TEST(loop, the_callables_of_invoke_may_wait_for_each_other)
{
    // A loop that was once quick is planned as if it would be again.
    for (int items : {0, 0, 0, 20}) {
        weir::channel<int> raw, cooked;
        int sum = 0;
        auto produce = [&] {
            for (int i = 1; i <= items; i++)
                raw.send(i);
            raw.close();
        };
        auto convert = [&] {
            for (int i : raw)
                cooked.send(2 * i);
            cooked.close();
        };
        weir::invoke(produce, convert,
                     [&] { sum = std::accumulate(cooked.begin(), cooked.end(), 0); });
        CHECK(sum == items * (items + 1));
    }
}
