// joins.hpp: the trees of tasks and the small group, for any C++ runtime with a Group as in
// forks.hpp. A task has no handle there, so tree_both is tree_groups.
#pragma once

#include "joins.h"

template <class Group> struct Joins {
    template <bool SpawnsBoth> static int64_t tree(int64_t first, int64_t leaves)
    {
        if (leaves == 1)
            return tree_leaf(first);
        int64_t lower, upper, half = leaves / 2;
        Group group;
        group.run([=, &upper] { upper = tree<SpawnsBoth>(first + half, half); });
        if (SpawnsBoth)
            group.run([=, &lower] { lower = tree<SpawnsBoth>(first, half); });
        else
            lower = tree<SpawnsBoth>(first, half);
        group.wait();
        return lower + upper;
    }

    static void small_group(job_fn *task, void *const *args)
    {
        Group group;
        for (int i = 0; i < SMALL_GROUP; i++)
            group.run([task, arg = args[i]] { task(arg); });
        group.wait();
    }

    static void offer()
    {
        offer_trees(tree<false>, tree<true>, tree<true>);
        offer_small_group(small_group);
    }
};
