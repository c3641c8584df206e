// forks.hpp: the fork workloads, for any C++ runtime.
// A Group runs closures and waits for them; Group::both runs two, and returns when both end.
#pragma once

#include "harness.h"
#include "kernels.h"

#include <numeric>

// A runtime with no call of its own for two closures spawns one and runs the other.
template <class Group> struct BothByGroup {
    template <class First, class Second> static void both(const First &first, const Second &second)
    {
        Group group;
        group.run(second);
        first();
        group.wait();
    }
};

template <class Group> struct Forks {
    static int64_t fib(int n)
    {
        if (n < 2)
            return n;
        int64_t first, second;
        Group::both([&] { first = fib(n - 1); }, [&] { second = fib(n - 2); });
        return first + second;
    }

    static int64_t queens(const board &placed)
    {
        if (placed.rows == placed.size)
            return 1;
        int64_t parts[QUEENS_MAX], *part = parts;
        Group group;
        for (int column = 0; column < placed.size; column++) {
            if (board_is_safe(&placed, column)) {
                group.run([=, &placed] { *part = queens(board_with_queen(&placed, column)); });
                part++;
            }
        }
        group.wait();
        return std::accumulate(parts, part, int64_t{0});
    }

    static int64_t count_nodes(const uts_node *parent, int first, int end)
    {
        if (end - first == 1) {
            uts_node child;
            uts_child(parent, first, &child);
            return 1 + (child.children ? count_nodes(&child, 0, child.children) : 0);
        }
        int64_t lower, upper;
        int middle = (first + end) / 2;
        Group::both([&] { lower = count_nodes(parent, first, middle); },
                    [&] { upper = count_nodes(parent, middle, end); });
        return lower + upper;
    }

    static int64_t skynet(int64_t first, int64_t leaves)
    {
        if (leaves == 1)
            return first;
        int64_t parts[SKYNET_FANOUT], share = leaves / SKYNET_FANOUT;
        Group group;
        for (int i = 0; i < SKYNET_FANOUT; i++)
            group.run([=, &parts] { parts[i] = skynet(first + i * share, share); });
        group.wait();
        return std::accumulate(parts, parts + SKYNET_FANOUT, int64_t{0});
    }

    static void offer()
    {
        offer_fib(fib);
        offer_nqueens([](int size) {
            return queens(board{static_cast<signed char>(size), 0, {}});
        });
        offer_uts(count_nodes);
        offer_skynet(skynet);
        offer_matmul([](job_fn *job, void *left, void *right) {
            Group::both([=] { job(left); }, [=] { job(right); });
        });
    }
};
