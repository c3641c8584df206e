// cpp.cpp: weir.hpp, with lambdas.
#include "kernels.h"
#include "pool.h"

#include <weir.hpp>

namespace
{

int64_t fib(int n)
{
    if (n < 2)
        return n;
    auto [first, second] = weir::both([n] { return fib(n - 1); }, [n] { return fib(n - 2); });
    return first + second;
}

void churn(uint32_t *visits, int64_t count)
{
    weir::for_each(0, count, [visits](int64_t i) { churn_item(visits, i); });
}

int offer_workloads(void *)
{
    offer_fib(fib);
    offer_inlined_loop(churn);
    offer_inlined_sort([](uint64_t *keys, size_t count) {
        weir::sort(keys, keys + count, [](uint64_t a, uint64_t b) { return a < b; });
    });
    return 0;
}

} // namespace

int main(int argc, char **argv)
{
    return run_in_pool(harness_begin(argc, argv, ""), offer_workloads);
}
