// dependencies.cpp: tasks that come after others.
#include "support.hpp"

POOL_TEST(dependencies, a_diamond_reads_the_results_before_it)
{
    auto top = weir::spawn([] { return 1; });
    auto left = weir::spawn([&] { return top.get() + 10; }, weir::after(top));
    auto right = weir::spawn([&] { return std::to_string(top.get()); }, weir::after(top));
    auto bottom = weir::spawn([&] { return std::to_string(left.get()) + right.get(); },
                              weir::after(left, right));
    CHECK(bottom.join() == "111");
}

// Each task owns a copy of the handle before it, and the vector moves them all as it grows.
static std::vector<weir::shared_task<int>> chain_after(weir::task<int> root)
{
    std::vector<weir::shared_task<int>> chain;
    chain.emplace_back(std::move(root));
    for (int i = 0; i < 100; i++) {
        auto next = [input = chain.back(), own = tracked(0)] { return input.get() + 1; };
        chain.emplace_back(weir::spawn(std::move(next), weir::after(chain.back())));
    }
    return chain;
}

POOL_TEST(dependencies, shared_results_outlive_the_vector_that_held_their_handles)
{
    weir::semaphore gate(0);
    weir::shared_task<int> last;
    {
        auto chain = chain_after(weir::spawn([&] { return gate.acquire(), 0; }));
        last = chain.back();
        CHECK(!last.wait_for(0s));
        gate.release();
    }
    CHECK(last.wait_for(0s) && last.get() == 100);
    CHECK(fails_with(std::errc::invalid_argument, [] { weir::shared_task<>().wait(); }));
}

POOL_TEST(dependencies, an_exception_in_their_scope_cancels_shared_tasks)
{
    counter started{0};
    CHECK(oops_from([&] {
              auto chain =
                  chain_after(weir::spawn([&] { return sleep_until_cancelled(started), 0; }));
              await(started);
              throw oops{1};
          }) == 1);
}

POOL_TEST(dependencies, shared_handles_pass_an_exception_on_once)
{
    collect_unthrown();
    CHECK(oops_from([] {
              return chain_after(weir::spawn([]() -> int { throw oops{1}; })).back().get();
          }) == 1);
    CHECK(take_unthrown().empty());
}

POOL_TEST(dependencies, an_exception_skips_what_follows_and_reaches_the_last)
{
    collect_unthrown();
    {
        auto first = weir::spawn([] { throw oops{1}; });
        auto second = weir::spawn([own = tracked(0)] { CHECK(false); }, weir::after(first));
        auto third = weir::spawn([] { CHECK(false); }, weir::after(second));
        CHECK(oops_from([&] { third.join(); }) == 1);
    }
    CHECK(take_unthrown().empty());
}

POOL_TEST(dependencies, a_member_may_follow_many_tasks)
{
    counter ended{0};
    weir::group group;
    std::vector<weir::task<>> earlier;
    weir::task_options options;
    for (int i = 0; i < 20; i++)
        options.after(earlier.emplace_back(group.submit([&] { ended++; })));
    group.spawn([&] { CHECK(ended++ == 20); }, options);
    group.wait();
    CHECK(ended == 21);
}

POOL_TEST(dependencies, a_group_gets_the_exception_of_a_handle_or_of_what_a_member_follows)
{
    collect_unthrown();
    CHECK(oops_from([] { return weir::group().submit([] { throw oops{1}; }); }) == 1);
    CHECK(oops_from([] {
              auto outsider = weir::spawn([] { throw oops{2}; });
              weir::group().spawn([] { CHECK(false); }, weir::after(outsider));
          }) == 2);
    CHECK(take_unthrown().empty());
}

POOL_TEST(dependencies, a_member_that_a_sibling_cuts_short_gives_that_exception_once)
{
    collect_unthrown();
    counter started{0};
    CHECK(oops_from([&] {
              weir::group group;
              auto sleeper = group.submit([&] { sleep_until_cancelled(started); });
              auto last = group.submit([] { CHECK(false); }, weir::after(sleeper));
              await(started);
              group.spawn([] { throw oops{1}; });
              last.join();
          }) == 1);
    CHECK(take_unthrown().empty());
}

POOL_TEST(dependencies, uses_give_the_outcome_of_running_in_turn)
{
    unsigned cells[5] = {1, 2, 3, 4, 5}, expected[5] = {1, 2, 3, 4, 5};
    weir::group group;
    for (int step = 0; step < 200; step++) {
        int from = step % 5, to = step * step % 7 % 5;
        expected[to] = expected[to] * 3 + expected[from];
        group.spawn([&cells, from, to] { cells[to] = cells[to] * 3 + cells[from]; },
                    weir::reads(&cells[from]).writes(&cells[to]));
    }
    group.wait();
    CHECK(std::equal(cells, cells + 5, expected));
    CHECK(fails_with(std::errc::invalid_argument,
                     [&] { return weir::spawn([] {}, weir::writes(cells)); }));
}
