// openmp.cpp: OpenMP, built once by gcc with libgomp and once by clang with libomp.
// Loops have the default schedule. In variant "dynamic", each thread takes about 64 chunks.
// In variant "grain", an `if` clause keeps a tiny loop on the calling thread.
// Tasks run inside one parallel region, but in variant "region" each small group has its own.
#include "forks.hpp"
#include "joins.hpp"
#include "openmp_graphs.hpp"

#include <omp.h>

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

void small_group_in_region(job_fn *task, void *const *args)
{
#pragma omp parallel num_threads(workers)
#pragma omp master
    Joins<Group>::small_group(task, args);
}

void increment(int32_t *cells, int count)
{
#pragma omp parallel for simd num_threads(workers) firstprivate(cells)
    for (int i = 0; i < count; i++)
        cells[i] += 1;
}

void increment_with_grain(int32_t *cells, int count)
{
#pragma omp parallel for simd num_threads(workers) firstprivate(cells) if (parallel                \
                                                                           : count > TUNED_GRAIN)
    for (int i = 0; i < count; i++)
        cells[i] += 1;
}

void add(float *sums, const float *terms, int64_t count)
{
#pragma omp parallel for simd num_threads(workers) firstprivate(sums, terms)
    for (int64_t i = 0; i < count; i++)
        sums[i] += terms[i];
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

void for_each_with_grain(int64_t count, item_fn *item, void *arg)
{
#pragma omp parallel for num_threads(workers) firstprivate(item, arg) if (count > TUNED_GRAIN)
    for (int64_t i = 0; i < count; i++)
        item(i, arg);
}

void team(member_fn *member)
{
#pragma omp parallel num_threads(workers) firstprivate(member)
    member(omp_get_thread_num(), omp_get_num_threads());
}

void barrier()
{
#pragma omp barrier
}

} // namespace

int main(int argc, char **argv)
{
    workers = harness_begin(argc, argv, "dynamic grain region");
    offer_startup(start);
#pragma omp parallel num_threads(workers)
#pragma omp master
    {
        Forks<Group>::offer();
        if (!harness_variant_is("region"))
            Joins<Group>::offer();
    }
    if (harness_variant_is("region"))
        offer_small_group(small_group_in_region);

    for_each_fn *loop = harness_variant_is("dynamic") ? for_each_dynamic : for_each;
    bool tuned = harness_variant_is("grain");
    offer_increments(tuned ? increment_with_grain : increment);
    offer_loops(tuned ? for_each_with_grain : loop);
    offer_guarded_loop(add);
    offer_nested(loop);
    offer_teams(workers, team, barrier);
    graphs::offer(workers);
    return harness_end();
}
