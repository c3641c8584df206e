// tbb.cpp: oneTBB. Two closures go to parallel_invoke or, in variant "group", to a task_group.
// Variant "static" gives loops the static partitioner, which suits short, even ones.
// Variant "grain" adds a grain size to that, and "affinity" has the affinity partitioner.
// Variant "simple" gives boxes the simple partitioner.
#include "forks.hpp"
#include "joins.hpp"
#include "tbb_graphs.hpp"
#include "tbb_worklists.hpp"

#include <optional>
#include <semaphore>
#include <tbb/blocked_range2d.h>
#include <tbb/blocked_range3d.h>
#include <tbb/enumerable_thread_specific.h>
#include <tbb/global_control.h>
#include <tbb/parallel_for.h>
#include <tbb/parallel_invoke.h>
#include <tbb/parallel_reduce.h>
#include <tbb/parallel_sort.h>
#include <tbb/task_arena.h>
#include <tbb/task_group.h>

namespace
{

using Range = tbb::blocked_range<int64_t>;
using tbb::global_control;

constexpr size_t deep_stack = size_t{256} << 20; // for the deep UTS trees

int threads;
size_t grain = 1;
std::optional<global_control> thread_limit;
std::optional<tbb::task_arena> arena;

struct Group : tbb::task_group, BothByGroup<Group> {
};

struct Invoke : tbb::task_group {
    template <class First, class Second> static void both(const First &first, const Second &second)
    {
        tbb::parallel_invoke(first, second);
    }
};

void start()
{
    thread_limit.emplace(global_control::max_allowed_parallelism, threads);
    arena.emplace(threads);
    arena->execute([] { tbb::parallel_for(0, threads, [](int) { count_task(); }); });
}

template <class Partitioner> void increment(int32_t *cells, int count)
{
    auto body = [cells](const Range &range) {
        for (int64_t i = range.begin(), end = range.end(); i < end; i++)
            cells[i] += 1;
    };
    tbb::parallel_for(Range(0, count, grain), body, Partitioner());
}

// Other threads call this too, so it enters the arena. That costs little once inside.
template <class Partitioner> void for_each(int64_t count, item_fn *item, void *arg)
{
    auto body = [items = loop_body{item, arg}](const Range &range) {
        run_items(&items, range.begin(), range.end());
    };
    arena->execute([&] { tbb::parallel_for(Range(0, count, grain), body, Partitioner()); });
}

// The partitioner remembers where each range ran, so it must outlive the loop, and serve no other.
void for_each_with_affinity(int64_t count, item_fn *item, void *arg)
{
    static tbb::affinity_partitioner partitioner;
    auto body = [items = loop_body{item, arg}](const Range &range) {
        run_items(&items, range.begin(), range.end());
    };
    tbb::parallel_for(Range(0, count), body, partitioner);
}

template <class Partitioner> void churn(uint32_t *visits, int64_t count)
{
    static Partitioner partitioner;
    auto body = [visits](const Range &range) {
        for (int64_t i = range.begin(), end = range.end(); i < end; i++)
            churn_item(visits, i);
    };
    tbb::parallel_for(Range(0, count, grain), body, partitioner);
}

// Only the simple partitioner splits all the way down to the tile.
template <class Partitioner>
void for_box(int dimensions, const int64_t *sides, const int64_t *tile, tile_fn *body, void *arg)
{
    using Plane = tbb::blocked_range2d<int64_t>;
    using Space = tbb::blocked_range3d<int64_t>;
    static Partitioner partitioner;
    auto run_plane = [=](const Plane &box) {
        const int64_t begin[] = {box.rows().begin(), box.cols().begin()};
        const int64_t end[] = {box.rows().end(), box.cols().end()};
        body(begin, end, arg);
    };
    auto run_space = [=](const Space &box) {
        const int64_t begin[] = {box.pages().begin(), box.rows().begin(), box.cols().begin()};
        const int64_t end[] = {box.pages().end(), box.rows().end(), box.cols().end()};
        body(begin, end, arg);
    };
    if (dimensions == 2)
        tbb::parallel_for(Plane(0, sides[0], tile[0], 0, sides[1], tile[1]), run_plane,
                          partitioner);
    else
        tbb::parallel_for(Space(0, sides[0], tile[0], 0, sides[1], tile[1], 0, sides[2], tile[2]),
                          run_space, partitioner);
}

template <class Partitioner> void offer_partitioned()
{
    offer_inlined_loop(churn<Partitioner>);
    offer_increments(increment<Partitioner>);
    offer_loops(for_each<Partitioner>);
    offer_nested(for_each<Partitioner>);
}

void sort(uint64_t *keys, size_t count, compare_fn *compare)
{
    tbb::parallel_sort(keys, keys + count, [=](const uint64_t &a, const uint64_t &b) {
        return compare(&a, &b, nullptr) < 0;
    });
}

void submit(int64_t count)
{
    tbb::task_group group;
    for (int64_t i = 0; i < count; i++)
        group.run([] { count_task(); });
    group.wait();
}

// Each producer has the arena that oneTBB gives an application's thread.
void produce(job_fn *task, int64_t count)
{
    tbb::task_group group;
    for (int64_t i = 0; i < count; i++)
        group.run([task] { task(nullptr); });
    group.wait();
}

void filter(const int32_t *values, int64_t count)
{
    using list = std::vector<int32_t>;
    auto fold = [values](const tbb::blocked_range<int64_t> &range, list &&kept) {
        std::copy_if(values + range.begin(), values + range.end(), std::back_inserter(kept),
                     [](int32_t value) { return value % 4 == 0; });
        return std::move(kept);
    };
    auto append = [](list &&left, list &&right) {
        left.insert(left.end(), right.begin(), right.end());
        return std::move(left);
    };
    list kept = tbb::parallel_reduce(tbb::blocked_range<int64_t>(0, count), list(), fold, append);
    verify_filtered(kept.data(), kept.size());
}

void submit_captures(int64_t count)
{
    tbb::task_group group;
    for (int64_t i = 0; i < count; i++)
        group.run([own = cargo{}] { unload_cargo(&own); });
    group.wait();
}

void roundtrip()
{
    static std::binary_semaphore done{0};
    arena->enqueue([] {
        count_task();
        done.release();
    });
    done.acquire();
}

void offer_thread_specific()
{
    static tbb::enumerable_thread_specific<int64_t> counters;
    auto use = [](int64_t count) {
        for (; count > 0; count--)
            counters.local()++;
    };
    offer_scratch(threads, for_each<tbb::static_partitioner>, use,
                  [] { return counters.combine(std::plus<int64_t>()); });
}

void offer_in_arena()
{
    harness_variant_is("group") ? Forks<Group>::offer() : Forks<Invoke>::offer();
    if (harness_variant_is("affinity")) {
        offer_loops(for_each_with_affinity);
        offer_inlined_loop(churn<tbb::affinity_partitioner>);
    } else if (harness_variant_is("static") || harness_variant_is("grain")) {
        offer_partitioned<tbb::static_partitioner>();
    } else {
        offer_partitioned<tbb::auto_partitioner>();
    }
    offer_boxes(harness_variant_is("simple")     ? for_box<tbb::simple_partitioner>
                : harness_variant_is("affinity") ? for_box<tbb::affinity_partitioner>
                                                 : for_box<tbb::auto_partitioner>);
    offer_sort(sort, false);
    offer_number_sort([](uint64_t *keys, size_t count) { tbb::parallel_sort(keys, keys + count); });
    offer_inlined_sort([](uint64_t *keys, size_t count) {
        tbb::parallel_sort(keys, keys + count, [](uint64_t a, uint64_t b) { return a < b; });
    });
    offer_filter(filter);
    offer_submit(submit);
    offer_captures(submit_captures);
    Joins<tbb::task_group>::offer();
    worklists::offer();
    graphs::offer(threads);
    offer_thread_specific();
}

} // namespace

int main(int argc, char **argv)
{
    threads = harness_begin(argc, argv, "group static grain affinity simple");
    if (harness_variant_is("grain"))
        grain = TUNED_GRAIN;
    // oneTBB counts the caller among its threads, but one who submits is not a worker.
    threads += harness_workload_is("submit") || harness_workload_is("roundtrip");
    std::optional<global_control> stack;
    if (harness_workload_is("uts_t3") || harness_workload_is("uts_t3l"))
        stack.emplace(global_control::thread_stack_size, deep_stack);
    offer_startup(start);
    offer_roundtrip(roundtrip);
    offer_producers(produce);
    arena->execute(offer_in_arena);
    arena.reset();
    thread_limit.reset();
    return harness_end();
}
