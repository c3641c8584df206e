// openmp_graphs.hpp: the graphs as OpenMP tasks with depend clauses.
#pragma once

#include "graphs.h"

namespace graphs
{

inline int threads;

inline void submit(const step *listed)
{
    const step copy = *listed;
    // gcc does not count a depend clause as a use.
    [[maybe_unused]] char *w = tile_at(copy.written), *a = tile_at(copy.read[0]),
                          *b = tile_at(copy.read[1]), *c = tile_at(copy.read[2]);
    if (copy.read_count == 0) {
#pragma omp task firstprivate(copy) depend(inout : w[0])
        copy.run(&copy);
    } else if (copy.read_count == 1) {
#pragma omp task firstprivate(copy) depend(inout : w[0]) depend(in : a[0])
        copy.run(&copy);
    } else if (copy.read_count == 2) {
#pragma omp task firstprivate(copy) depend(inout : w[0]) depend(in : a[0], b[0])
        copy.run(&copy);
    } else {
#pragma omp task firstprivate(copy) depend(inout : w[0]) depend(in : a[0], b[0], c[0])
        copy.run(&copy);
    }
}

inline void run(graph_fn *graph)
{
#pragma omp parallel num_threads(threads)
#pragma omp single nowait
    graph(submit);
}

inline void offer(int workers)
{
    threads = workers;
    const graph_runtime runtime{workers, run, nullptr};
    offer_graphs(&runtime);
}

} // namespace graphs
