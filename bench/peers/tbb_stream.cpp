// tbb_stream.cpp: oneTBB's parallel_pipeline, whose items travel by pointer through a ring of
// buffers as its guide advises, and its parallel_reduce.
#include "stream.h"

#include <algorithm>
#include <tbb/global_control.h>
#include <tbb/parallel_for.h>
#include <tbb/parallel_pipeline.h>
#include <tbb/parallel_reduce.h>
#include <tbb/task_arena.h>
#include <vector>

namespace
{

using Range = tbb::blocked_range<int64_t>;
using tbb::filter_mode;

struct alignas(128) Slot {
    stream_item item;
};

filter_mode mode_of(const stream_stage &stage)
{
    return stage.in_order ? filter_mode::serial_in_order : filter_mode::parallel;
}

// The last stage is in order, so a slot is free again by the time that the ring comes round.
void run_pipeline(const stream_stage *stages, int count)
{
    std::vector<Slot> ring(STREAM_WINDOW_PER_WORKER * tbb::this_task_arena::max_concurrency());
    size_t next = 0;
    auto chain = tbb::make_filter<void, stream_item *>(
        filter_mode::serial_in_order, [&](tbb::flow_control &control) {
            stream_item *item = &ring[next++ % ring.size()].item;
            if (!stream_read(item))
                control.stop();
            return item;
        });
    for (int i = 0; i < count - 1; i++) {
        auto pass = [fn = stages[i].fn](stream_item *item) {
            fn(item);
            return item;
        };
        chain = chain & tbb::make_filter<stream_item *, stream_item *>(mode_of(stages[i]), pass);
    }
    const stream_stage &last = stages[count - 1];
    auto finish = [fn = last.fn](stream_item *item) { fn(item); };
    tbb::parallel_pipeline(ring.size(),
                           chain & tbb::make_filter<stream_item *, void>(mode_of(last), finish));
}

void for_each(int64_t count, item_fn *item, void *arg)
{
    tbb::parallel_for(Range(0, count), [items = loop_body{item, arg}](const Range &range) {
        run_items(&items, range.begin(), range.end());
    });
}

// A body is split only when its range is stolen, so few are ever made.
struct Histogram {
    const uint16_t *values;
    std::vector<uint32_t> bins = std::vector<uint32_t>(HISTOGRAM_BINS);

    explicit Histogram(const uint16_t *all) : values(all)
    {
    }

    Histogram(Histogram &other, tbb::split) : values(other.values)
    {
    }

    void operator()(const Range &range)
    {
        uint32_t *own = bins.data();
        for (int64_t i = range.begin(), end = range.end(); i < end; i++)
            own[values[i]]++;
    }

    void join(const Histogram &other)
    {
        for (size_t bin = 0; bin < HISTOGRAM_BINS; bin++)
            bins[bin] += other.bins[bin];
    }
};

void count_values(const uint16_t *values, int64_t count, uint32_t *bins)
{
    Histogram histogram(values);
    tbb::parallel_reduce(Range(0, count), histogram);
    std::copy(histogram.bins.begin(), histogram.bins.end(), bins);
}

} // namespace

int main(int argc, char **argv)
{
    int threads = harness_begin(argc, argv, "");
    tbb::global_control limit(tbb::global_control::max_allowed_parallelism, threads);
    tbb::task_arena(threads).execute([threads] {
        tbb::parallel_for(0, threads, [](int) {}); // starts its threads, as weir has by now
        offer_pipelines(run_pipeline, for_each);
        offer_histogram(count_values);
    });
    return harness_end();
}
