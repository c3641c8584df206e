// both.cpp: weir::both.
#include "support.hpp"

static int64_t fibonacci(int n)
{
    if (n < 2)
        return n;
    auto [a, b] = weir::both([n] { return fibonacci(n - 1); }, [n] { return fibonacci(n - 2); });
    return a + b;
}

// Where there is another worker, the second callable is surely stolen.
static void hold_until_stolen(const counter &started)
{
    if (weir::workers() > 1)
        hold_until(started);
}

static int seven()
{
    return 7;
}

POOL_TEST(both, returns_values_references_and_nothing)
{
    CHECK(fibonacci(18) == 2584);
    int place = 0;
    auto [reference, none] = weir::both([&]() -> int & { return place; }, [] {});
    CHECK(&reference == &place && std::is_same_v<decltype(none), weir::nothing>);
    CHECK(weir::both(seven, seven) == std::pair(7, 7));
    auto count = [calls = 0]() mutable { return ++calls; };
    CHECK(weir::both(seven, count).second == 1 && count() == 2);
}

POOL_TEST(both, moves_callables_and_results_even_when_stolen)
{
    counter started{0};
    auto [a, b] = weir::both(
        [&, own = tracked(1)]() mutable {
            hold_until_stolen(started);
            return std::move(own);
        },
        [&, own = tracked(2)]() mutable {
            started++;
            return std::move(own);
        });
    CHECK(a.value == 1 && b.value == 2 && tracked::alive == 2);
}

// Each side throws the exception that it is given, if any.
static void race(const std::exception_ptr &first, const std::exception_ptr &second)
{
    counter started{0};
    auto end = [](const std::exception_ptr &exception) {
        if (exception)
            std::rethrow_exception(exception);
        return tracked(0);
    };
    weir::both(
        [&] {
            hold_until_stolen(started);
            return end(first);
        },
        [&] {
            started++;
            return end(second);
        });
}

POOL_TEST(both, rethrows_from_either_side_and_reports_the_other)
{
    collect_unthrown();
    auto one = std::make_exception_ptr(oops{1}), two = std::make_exception_ptr(oops{2});
    CHECK(oops_from([&] { race(one, nullptr); }) == 1);
    CHECK(oops_from([&] { race(nullptr, two); }) == 2);
    CHECK(take_unthrown().empty());
    CHECK(oops_from([&] { race(one, two); }) == 1);
    if (weir::workers() > 1) {
        CHECK(take_unthrown() == std::vector{2});
        CHECK(oops_from([&] { race(std::make_exception_ptr(weir::cancelled()), two); }) == 2);
    }
    (void)take_unthrown();
}

static void throw_at_leaf(int first, int count, int guilty, counter &running)
{
    running++;
    std::unique_ptr<counter, void (*)(counter *)> leave(&running, [](counter *all) { --*all; });
    if (count == 1 && first == guilty)
        throw oops{guilty};
    if (count > 1)
        weir::both([&] { throw_at_leaf(first, count / 2, guilty, running); },
                   [&] { throw_at_leaf(first + count / 2, count / 2, guilty, running); });
}

POOL_TEST(both, unwinds_a_tree_only_once_all_of_it_has_ended)
{
    for (int guilty = 0; guilty < 512; guilty += 73) {
        counter running{0};
        CHECK(oops_from([&] { throw_at_leaf(0, 512, guilty, running); }) == guilty);
        CHECK(running == 0 && fibonacci(10) == 55);
    }
}

// Under a sanitizer, weir gives up its caches, and a loop of its own calls malloc.
TEST(both, forks_allocate_nothing_and_loops_no_more_than_in_c)
{
    weir::pool(2).run([] {
        auto forks = [] { CHECK(fibonacci(15) == 610); };
        auto loop = [] { weir::for_each(0, 1000, [](int64_t) {}); };
        auto c_body = [](int64_t, void *) { return 0; };
        auto c_loop = [&] { CHECK(weir_for(0, 1000, c_body, nullptr, nullptr) == 0); };
        c_loop(); // weir makes its record of this thread
        CHECK(allocations_in(forks) == 0);
        CHECK(allocations_in(loop) == allocations_in(c_loop));
    });
    CHECK(allocations_in([] { return std::make_unique<int>(); }) == 1);
}
