// taskflow_graphs.hpp: the graphs as Taskflow's static graphs, which start once they are whole. In
// variant "async" they are dependent asynchronous tasks, which start at once. Call it on a worker.
#pragma once

#include "last_writers.hpp"
#include "replays.h"

#include <taskflow/taskflow.hpp>

namespace graphs
{

inline tf::Executor *executor;

struct Whole {
    tf::Taskflow flow;
    LastWriters<tf::Task> writers;
};

inline Whole *whole;

inline void add_to_whole(const step *listed)
{
    tf::Task task = whole->flow.emplace([copy = *listed] { copy.run(&copy); });
    whole->writers.each_predecessor(*listed, [&](tf::Task &writer) { writer.precede(task); });
    whole->writers.set(*listed, task);
}

inline void run_whole(graph_fn *graph)
{
    whole = new Whole;
    graph(add_to_whole);
    executor->corun(whole->flow);
}

struct Stream {
    tf::TaskGroup tasks = executor->task_group();
    LastWriters<tf::AsyncTask> writers;
};

inline Stream *stream;

inline void add_to_stream(const step *listed)
{
    tf::AsyncTask earlier[STEP_MOST_READS + 1], *end = earlier;
    stream->writers.each_predecessor(*listed, [&](tf::AsyncTask &writer) { *end++ = writer; });
    auto body = [copy = *listed] { copy.run(&copy); };
    stream->writers.set(*listed, stream->tasks.silent_dependent_async(body, earlier + 0, end));
}

inline void run_stream(graph_fn *graph)
{
    stream = new Stream;
    graph(add_to_stream);
    stream->tasks.corun();
}

// Built once, and run many times.
inline tf::Taskflow *kept;
inline std::vector<tf::Task> kept_tasks;

inline void add_to_kept(int number, const int *after, int after_count)
{
    kept_tasks.push_back(kept->emplace([number] { run_replay_node(number); }));
    for (int i = 0; i < after_count; i++)
        kept_tasks[after[i]].precede(kept_tasks.back());
}

inline void offer(tf::Executor &running)
{
    executor = &running;
    int workers = static_cast<int>(running.num_workers());
    const graph_runtime as_whole{workers, run_whole, [] { delete whole; }};
    const graph_runtime as_stream{workers, run_stream, [] { delete stream; }};
    offer_graphs(harness_variant_is("async") ? &as_stream : &as_whole);
    tf::Taskflow flow;
    kept = &flow;
    const replay_runtime replays{add_to_kept, [] { executor->corun(*kept); }};
    offer_replays(&replays);
}

} // namespace graphs
