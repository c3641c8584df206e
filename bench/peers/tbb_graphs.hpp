// tbb_graphs.hpp: the graphs as oneTBB flow graphs of continue_nodes. Call it inside the arena.
#pragma once

#include "last_writers.hpp"
#include "replays.h"

#include <deque>
#include <tbb/flow_graph.h>

namespace graphs
{

using Message = tbb::flow::continue_msg;
using Node = tbb::flow::continue_node<Message>;

struct Flow {
    tbb::flow::graph graph;
    std::deque<Node> nodes;
    std::vector<Node *> roots;
    LastWriters<Node *> writers;
};

inline Flow *flow;

inline void submit(const step *listed)
{
    Node &node = flow->nodes.emplace_back(flow->graph, [copy = *listed](const Message &) {
        copy.run(&copy);
        return Message();
    });
    auto link = [&](Node *writer) { tbb::flow::make_edge(*writer, node); };
    if (flow->writers.each_predecessor(*listed, link) == 0)
        flow->roots.push_back(&node);
    flow->writers.set(*listed, &node);
}

inline void run_flow()
{
    for (Node *root : flow->roots)
        root->try_put(Message());
    flow->graph.wait_for_all();
}

inline void run(graph_fn *graph)
{
    flow = new Flow;
    graph(submit);
    run_flow();
}

// For a graph that is built once, and run many times.
inline void add(int number, const int *after, int after_count)
{
    Node &node = flow->nodes.emplace_back(flow->graph, [number](const Message &) {
        run_replay_node(number);
        return Message();
    });
    for (int i = 0; i < after_count; i++)
        tbb::flow::make_edge(flow->nodes[after[i]], node);
    if (after_count == 0)
        flow->roots.push_back(&node);
}

inline void offer(int workers)
{
    const graph_runtime runtime{workers, run, [] { delete flow; }};
    offer_graphs(&runtime);
    Flow kept;
    flow = &kept;
    const replay_runtime replays{add, run_flow};
    offer_replays(&replays);
}

} // namespace graphs
