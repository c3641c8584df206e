// team.cpp: weir::team and its barrier.
#include "support.hpp"

POOL_TEST(team, members_meet_at_each_barrier)
{
    counter arrived{0};
    weir::team([&](int rank, int size) {
        CHECK(rank >= 0 && rank < size && size <= weir::workers());
        for (int round = 1; round <= 10; round++) {
            arrived++;
            weir::barrier();
            CHECK(arrived == round * size);
            weir::barrier();
        }
    });
    CHECK(arrived >= 10);
}

POOL_TEST(team, an_exception_frees_those_at_the_barrier_and_is_rethrown)
{
    collect_unthrown();
    auto member = [](int rank, int size) {
        if (rank == size - 1)
            throw oops{1};
        weir::barrier();
        CHECK(false);
    };
    CHECK(oops_from([&] { weir::team(4, member); }) == 1 && take_unthrown().empty());
}

POOL_TEST(team, an_exception_outranks_an_earlier_cancellation)
{
    counter started{0};
    auto member = [&](int rank, int size) {
        if (rank > 0)
            throw weir::cancelled();
        CHECK(size == 1 || is_cancelled([&] { sleep_until_cancelled(started); }));
        throw oops{1};
    };
    CHECK(oops_from([&] { weir::team(member); }) == 1);
}

POOL_TEST(team, an_exact_one_may_outnumber_the_workers)
{
    counter arrived{0};
    weir::team_exactly(10, [&](int, int size) {
        arrived++;
        hold_until(arrived, size);
        weir::barrier();
    });
    CHECK(arrived == 10);
    CHECK(fails_with(std::errc::invalid_argument, [] { weir::team_exactly(0, [](int, int) {}); }));
}
