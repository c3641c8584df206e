// last_writers.hpp: finds a step's predecessors, for runtimes that take explicit edges. It is one
// array indexed by tile, as their users would write for these graphs.
#pragma once

#include "graphs.h"

#include <optional>
#include <vector>

template <class Node> class LastWriters
{
    std::vector<std::optional<Node>> nodes{tiles.count};

  public:
    // Returns how many there were.
    template <class Visit> int each_predecessor(const step &next, const Visit &visit)
    {
        int count = 0;
        for (int i = next.updates ? -1 : 0; i < next.read_count; i++) {
            if (auto &writer = nodes[i < 0 ? next.written : next.read[i]]) {
                visit(*writer);
                count++;
            }
        }
        return count;
    }

    void set(const step &next, Node node)
    {
        nodes[next.written] = std::move(node);
    }
};
