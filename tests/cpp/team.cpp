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
