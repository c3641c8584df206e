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

weir::loop_options guard;

void add(float *sums, const float *terms, int64_t count)
{
    weir::for_each(
        0, count, [=](int64_t i) { sums[i] += terms[i]; }, guard);
}

void filter(const int32_t *values, int64_t count)
{
    using list = std::vector<int32_t>;
    auto fold = [values](int64_t begin, int64_t end, list &kept) {
        std::copy_if(values + begin, values + end, std::back_inserter(kept),
                     [](int32_t value) { return value % 4 == 0; });
    };
    auto append = [](list &left, const list &right) {
        left.insert(left.end(), right.begin(), right.end());
    };
    list kept = weir::reduce(0, count, list(), fold, append);
    verify_filtered(kept.data(), kept.size());
}

void submit_captures(int64_t count)
{
    weir::group group;
    for (int64_t i = 0; i < count; i++)
        group.spawn([own = cargo{}] { unload_cargo(&own); });
    group.wait();
}

int offer_workloads(void *)
{
    weir::token token;
    if (harness_variant_is("token"))
        guard.token(token);
    if (harness_variant_is("timeout"))
        guard.timeout(std::chrono::minutes(1));
    if (harness_variant_is("limit"))
        guard.limit(8);
    offer_guarded_loop(add);
    offer_filter(filter);
    offer_fib(fib);
    offer_captures(submit_captures);
    offer_inlined_loop(churn);
    offer_number_sort([](uint64_t *keys, size_t count) { weir::sort(keys, keys + count); });
    offer_inlined_sort([](uint64_t *keys, size_t count) {
        weir::sort(keys, keys + count, [](uint64_t a, uint64_t b) { return a < b; });
    });
    return 0;
}

} // namespace

int main(int argc, char **argv)
{
    return run_in_pool(harness_begin(argc, argv, "token timeout limit"), offer_workloads);
}
