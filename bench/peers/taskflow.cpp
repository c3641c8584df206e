// taskflow.cpp: Taskflow. Forks and loops start on a worker, which helps while it waits.
#include "forks.hpp"
#include "taskflow_graphs.hpp"

#include <optional>
#include <taskflow/taskflow.hpp>

#include <taskflow/algorithm/for_each.hpp>
#include <taskflow/algorithm/sort.hpp>

namespace
{

using Range = tf::IndexRange<int64_t>;

int workers;
std::optional<tf::Executor> executor;

struct Group : BothByGroup<Group> {
    tf::TaskGroup tasks = executor->task_group();

    template <class Closure> void run(const Closure &closure)
    {
        tasks.silent_async(closure);
    }

    void wait()
    {
        tasks.corun();
    }
};

void run(tf::Taskflow &flow)
{
    if (executor->this_worker())
        executor->corun(flow);
    else
        executor->run(flow).wait();
}

void roundtrip()
{
    executor->async([] { count_task(); }).get();
}

void start()
{
    executor.emplace(workers);
    roundtrip();
}

// The cells never move, so the graph is built once and run many times.
void increment(int32_t *cells, int count)
{
    static tf::Taskflow flow;
    if (flow.empty()) {
        flow.for_each_by_index(Range(0, count, 1), [cells](const Range &range) {
            for (int64_t i = range.begin(), end = range.end(); i < end; i++)
                cells[i] += 1;
        });
    }
    run(flow);
}

void for_each(int64_t count, item_fn *item, void *arg)
{
    tf::Taskflow flow;
    flow.for_each_by_index(Range(0, count, 1), [items = loop_body{item, arg}](const Range &range) {
        run_items(&items, range.begin(), range.end());
    });
    run(flow);
}

void sort(uint64_t *keys, size_t count, compare_fn *compare)
{
    tf::Taskflow flow;
    flow.sort(keys, keys + count,
              [=](const uint64_t &a, const uint64_t &b) { return compare(&a, &b, nullptr) < 0; });
    run(flow);
}

void submit(int64_t count)
{
    for (int64_t i = 0; i < count; i++)
        executor->silent_async([] { count_task(); });
    executor->wait_for_all();
}

void offer_on_worker()
{
    Forks<Group>::offer();
    offer_increments(increment);
    offer_loops(for_each);
    offer_nested(for_each);
    offer_sort(sort, false);
    graphs::offer(*executor);
}

} // namespace

int main(int argc, char **argv)
{
    workers = harness_begin(argc, argv, "async");
    offer_startup(start);
    offer_submit(submit);
    offer_roundtrip(roundtrip);
    // A worker that waits for the application threads would be lost to them.
    if (harness_workload_is("shared_pool"))
        offer_loops(for_each);
    else
        executor->async(offer_on_worker).get();
    executor.reset();
    return harness_end();
}
