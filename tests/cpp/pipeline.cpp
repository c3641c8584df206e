// pipeline.cpp: weir::pipeline.
#include "support.hpp"

struct alignas(128) wide_item {
    tracked inner;
};

// Stage number `guilty` throws at item 50; read is stage 0. Returns what the last stage saw.
static std::string run_stages(int guilty)
{
    auto check_stage = [guilty](int stage, int item) {
        if (stage == guilty && item == 50)
            throw oops{stage};
    };
    int next = 0, in_order = 0;
    std::string all;
    weir::pipeline(
        weir::pipeline_options().window(6),
        [&]() -> std::optional<tracked> {
            check_stage(0, next);
            return next < 100 ? std::optional(tracked(next++)) : std::nullopt;
        },
        weir::parallel([&](tracked item) {
            check_stage(1, item.value);
            return wide_item{std::move(item)};
        }),
        weir::in_order([&](wide_item &item) {
            CHECK(reinterpret_cast<uintptr_t>(&item) % 128 == 0 && item.inner.value == in_order++);
            check_stage(2, item.inner.value);
        }),
        weir::parallel([](const wide_item &item) { return std::to_string(item.inner.value); }),
        weir::in_order([&](const std::string &text) {
            check_stage(3, std::stoi(text));
            all += text;
        }));
    return all;
}

POOL_TEST(pipeline, passes_typed_items_through_its_stages_in_order)
{
    std::string expected;
    for (int i = 0; i < 100; i++)
        expected += std::to_string(i);
    CHECK(run_stages(-1) == expected);
}

POOL_TEST(pipeline, rethrows_from_any_stage_and_destroys_the_items_in_flight)
{
    for (int stage = 0; stage < 4; stage++)
        CHECK(oops_from([stage] { run_stages(stage); }) == stage && tracked::alive == 0);
}

POOL_TEST(pipeline, an_exception_cancels_a_read_that_waits)
{
    weir::channel<int> source(1);
    CHECK(source.send(1));
    CHECK(oops_from([&] {
              weir::pipeline([&] { return source.receive(); },
                             weir::parallel([](int item) { throw oops{item}; }));
          }) == 1);
}
