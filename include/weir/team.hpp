// weir/team.hpp: members that run at the same time, and may wait for each other.
#ifndef WEIR_TEAM_HPP
#define WEIR_TEAM_HPP

#include "error.hpp"

namespace weir
{

// Calls `member(rank, size)` for each rank at once, each on a thread of its own. `size` is what is
// free now: from 1 to `most`, or to the worker count for 0. The caller is rank 0. The first
// exception cancels the other members, and is rethrown once all have ended.
template <class Member> void team(int most, Member &&member)
{
    detail::failure failed;
    auto call = [&](int rank, int size) {
        return failed.guard([&] {
            try {
                static_cast<void>(member(rank, size));
            } catch (const cancelled &) {
                return -ECANCELED; // it may only have found the barrier broken, by one yet to throw
            }
            return 0;
        });
    };
    auto enter = [](int rank, int size, void *arg) noexcept {
        return (*static_cast<decltype(call) *>(arg))(rank, size);
    };
    failed.check(weir_team(nullptr, most, enter, &call), "weir::team");
}

template <class Member> void team(Member &&member)
{
    weir::team(0, member);
}

// Waits for all members. Throws weir::cancelled if one has thrown or returned instead.
inline void barrier()
{
    check(weir_team_barrier(), "weir::barrier");
}

} // namespace weir

#endif
