// reduce.cpp: weir::reduce and weir::scan.
#include "support.hpp"

static double reciprocal(int64_t i)
{
    return 1.0 / static_cast<double>(i + 1);
}

static std::string letter(int64_t i)
{
    return {static_cast<char>('a' + i % 26)};
}

static std::string letters(int64_t count)
{
    std::string all;
    for (int64_t i = 0; i < count; i++)
        all += letter(i);
    return all;
}

POOL_TEST(reduce, gives_the_same_bits_in_either_form_on_any_pool)
{
    static const double first = weir::reduce(0, 50000, 0.0, reciprocal);
    auto fold = [](int64_t begin, int64_t end, double sum) {
        for (int64_t i = begin; i < end; i++)
            sum += reciprocal(i);
        return sum;
    };
    CHECK(first > 11.397 && first < 11.398);
    CHECK(weir::reduce(0, 50000, 0.0, reciprocal) == first);
    CHECK(weir::reduce(0, 50000, 0.0, fold) == first);
    CHECK(weir::reduce(7, 7, 2.5, fold) == 2.5);
}

POOL_TEST(reduce, keeps_the_order_of_values_that_own_memory)
{
    for (int count : {0, 1, 700})
        CHECK(weir::reduce(0, count, std::string(), letter) == letters(count));
}

POOL_TEST(reduce, gives_a_value_that_owns_memory_the_leaves_of_a_wide_one)
{
    using wide = std::array<int, 1024>;
    auto count_leaves = [](int64_t count, auto none) {
        using value = decltype(none);
        auto fold = [](int64_t, int64_t, value &leaves) { leaves[0]++; };
        auto add = [](value &left, const value &right) { left[0] += right[0]; };
        return weir::reduce(-3, count - 3, none, fold, add)[0];
    };
    for (int64_t count : {1, 1000, 4096, 4097, 300000, 5000000, 70000000})
        CHECK(count_leaves(count, std::vector<int>(1)) == count_leaves(count, wide{}));
}

POOL_TEST(reduce, may_change_its_totals_in_place)
{
    using histogram = std::array<int, 100>;
    auto count = [](int64_t begin, int64_t end, histogram &bins) {
        for (int64_t i = begin; i < end; i++)
            bins[static_cast<size_t>(i % 100)]++;
    };
    auto add = [](histogram &left, const histogram &right) {
        std::transform(left.begin(), left.end(), right.begin(), left.begin(), std::plus<>());
    };
    for (int bin : weir::reduce(0, 7000, histogram{}, count, add))
        CHECK(bin == 70);
}

// The fold throws at one index, and the combine once a sum is large enough.
static int sum_tracked(int64_t guilty_index, int guilty_sum)
{
    auto fold = [&](int64_t begin, int64_t end, tracked sum) {
        if (begin <= guilty_index && guilty_index < end)
            throw oops{1};
        return tracked(sum.value + static_cast<int>(end - begin));
    };
    auto combine = [&](tracked left, tracked right) {
        if (left.value + right.value >= guilty_sum)
            throw oops{2};
        return tracked(left.value + right.value);
    };
    return weir::reduce(
               0, 500, [] { return tracked(0); }, fold, combine, weir::reduce_options().grain(7))
        .value;
}

POOL_TEST(reduce, moves_its_values_and_leaks_none_when_it_throws)
{
    CHECK(sum_tracked(-1, 501) == 500);
    CHECK(oops_from([] { sum_tracked(333, 501); }) == 1);
    CHECK(oops_from([] { sum_tracked(-1, 30); }) == 2);
    CHECK(oops_from([] { sum_tracked(-1, 500); }) == 2);
    CHECK(fails_with(std::errc::timed_out, [] { weir::within(0s, [] { sum_tracked(-1, 501); }); }));
}

POOL_TEST(reduce, may_return_its_own_total_as_an_rvalue_reference)
{
    auto append = [](std::vector<int64_t> && left, std::vector<int64_t> && right) -> auto &&
    {
        left.insert(left.end(), right.begin(), right.end());
        return std::move(left);
    };
    auto fold = [](int64_t begin, int64_t end, std::vector<int64_t> && total) -> auto &&
    {
        for (int64_t index = begin; index < end; index++)
            total.push_back(index);
        return std::move(total);
    };
    std::vector<int64_t> all(1000);
    std::iota(all.begin(), all.end(), 0);
    CHECK(weir::reduce(0, 1000, std::vector<int64_t>(), fold, append) == all);
}

// The first two leaves are combined while the last one waits, if it has a worker.
POOL_TEST(reduce, an_exception_from_its_combine_cancels_the_folds)
{
    counter started{0};
    auto fold = [&](int64_t begin, int64_t, int) {
        if (begin == 3)
            sleep_until_cancelled(started);
        else if (begin == 0 && weir::workers() > 1)
            await(started);
        return 0;
    };
    auto combine = [](int, int) -> int { throw oops{1}; };
    auto options = weir::reduce_options().grain(1);
    CHECK(oops_from([&] { (void)weir::reduce(0, 4, 0, fold, combine, options); }) == 1);
    CHECK(!weir::is_cancelled());
}

POOL_TEST(scan, makes_running_totals_in_place)
{
    std::vector<int> numbers(5000, 1), expected(5000);
    std::iota(expected.begin(), expected.end(), 1);
    int *cell = numbers.data();
    int total = weir::scan(
        0, 5000, 0, [&](int64_t i) { return cell[i]; }, std::plus<>(),
        [&](int64_t i, int sum) { cell[i] = sum; });
    CHECK(total == 5000 && numbers == expected);
}

POOL_TEST(scan, gives_each_range_what_comes_before_it_and_rethrows)
{
    int64_t guilty = -1;
    counter covered{0};
    auto fold = [](int64_t begin, int64_t end, std::string text) {
        for (int64_t i = begin; i < end; i++)
            text += letter(i);
        return text;
    };
    auto emit = [&](int64_t begin, int64_t end, const std::string &before) {
        CHECK(before == letters(begin));
        covered += static_cast<int>(end - begin);
        if (begin <= guilty && guilty < end)
            throw oops{1};
    };
    auto run = [&] { return weir::scan(0, 100, std::string(), fold, std::plus<>(), emit); };
    CHECK(run() == letters(100) && covered == 100);
    guilty = 50;
    CHECK(oops_from(run) == 1);
}
