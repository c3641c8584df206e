// weir/team.hpp: members that run at the same time, and may wait for each other.
#ifndef WEIR_TEAM_HPP
#define WEIR_TEAM_HPP

#include "error.hpp"

namespace weir
{

namespace detail
{

template <class Start, class Member>
void run_team(Start start, const char *name, int count, Member &member)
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
    failed.check(start(nullptr, count, enter, &call), name);
}

} // namespace detail

// Calls `member(rank, size)` for each rank at once, each on a thread of its own. `size` is what is
// free now: from 1 to `most`, or to the worker count for 0. The caller is rank 0. The first
// exception cancels the other members, and is rethrown once all have ended.
template <class Member> void team(int most, Member &&member)
{
    detail::run_team(weir_team, "weir::team", most, member);
}

// The same with exactly `size` members. Throws, with none started, if the threads cannot be had.
template <class Member> void team_exactly(int size, Member &&member)
{
    detail::run_team(weir_team_exactly, "weir::team_exactly", size, member);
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
