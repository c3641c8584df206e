// openmp.cpp: OpenMP, built once by gcc with libgomp and once by clang with libomp.
// Loops have the default schedule. In variant "dynamic", each thread takes about 64 chunks.
#include "forks.hpp"

namespace
{

int workers;

struct Group : BothByGroup<Group> {
    template <class Closure> void run(Closure closure)
    {
#pragma omp task firstprivate(closure)
        closure();
    }

    void wait()
    {
#pragma omp taskwait
    }
};

void start()
{
#pragma omp parallel num_threads(workers)
    count_task();
    VERIFY(tasks_counted.value == workers);
}

void increment(int32_t *cells, int count)
{
#pragma omp parallel for simd num_threads(workers) firstprivate(cells)
    for (int i = 0; i < count; i++)
        cells[i] += 1;
}

void for_each(int64_t count, item_fn *item, void *arg)
{
#pragma omp parallel for num_threads(workers) firstprivate(item, arg)
    for (int64_t i = 0; i < count; i++)
        item(i, arg);
}

void for_each_dynamic(int64_t count, item_fn *item, void *arg)
{
#pragma omp parallel for num_threads(workers) firstprivate(item, arg)                              \
    schedule(dynamic, count / (64 * workers) + 1)
    for (int64_t i = 0; i < count; i++)
        item(i, arg);
}

} // namespace

int main(int argc, char **argv)
{
    workers = harness_begin(argc, argv, "dynamic");
    offer_startup(start);
#pragma omp parallel num_threads(workers)
#pragma omp master
    Forks<Group>::offer();

    for_each_fn *loop = harness_variant_is("dynamic") ? for_each_dynamic : for_each;
    offer_increments(increment);
    offer_loops(loop);
    offer_nested(loop);
    return harness_end();
}
