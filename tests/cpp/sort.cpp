// sort.cpp: weir::sort.
#include "support.hpp"

#include <deque>

using keyed = std::pair<int, int>; // a key, and where it stood
using key_order = std::function<bool(const keyed &, const keyed &)>;

static int pseudo_random(int seed)
{
    return static_cast<int>(static_cast<uint64_t>(seed + 1) * 0x9E3779B97F4A7C15U *
                                static_cast<uint64_t>(seed + 7) >>
                            40);
}

// Random, few keys, rising, falling, and falling with ties.
static std::vector<keyed> make_keyed(int count, int pattern)
{
    std::vector<keyed> made;
    made.reserve(static_cast<size_t>(count));
    for (int i = 0; i < count; i++) {
        const int keys[] = {pseudo_random(i), pseudo_random(i) % 5, i, -i, -i / 3};
        made.emplace_back(keys[pattern], i);
    }
    return made;
}

static bool by_key(const keyed &one, const keyed &other)
{
    return one.first < other.first;
}

// In any order.
static bool is_permutation_of(const std::vector<keyed> &got, const std::vector<keyed> &original)
{
    std::vector<keyed> put_back(original.size(), {0, -1});
    for (const keyed &each : got)
        put_back.at(static_cast<size_t>(each.second)) = each;
    return put_back == original;
}

POOL_TEST(sort, is_stable_at_every_size_and_pattern)
{
    for (int count : {0, 1, 2, 3, 5, 31, 128, 129, 1023, 1024, 1025, 3000, 9001}) {
        for (int pattern = 0; pattern < (count > 1025 ? 2 : 5); pattern++) {
            std::vector<keyed> original = make_keyed(count, pattern), sorted = original;
            weir::sort(sorted, by_key);
            CHECK(std::is_sorted(sorted.begin(), sorted.end()) &&
                  is_permutation_of(sorted, original));
        }
    }
}

TEST(sort, is_stable_on_long_runs_that_rise_or_fall)
{
    for (int pattern = 2; pattern < 5; pattern++) {
        std::vector<keyed> original = make_keyed(20000, pattern), sorted = original;
        weir::sort(sorted.data(), sorted.data() + sorted.size(), by_key);
        CHECK(std::is_sorted(sorted.begin(), sorted.end()) && is_permutation_of(sorted, original));
    }
}

TEST(sort, loses_no_element_to_an_exception_a_cancellation_or_a_contradiction)
{
    const std::vector<keyed> original = make_keyed(9001, 0);
    counter calls{0};
    auto sort_by = [&](const key_order &less) {
        std::vector<keyed> sorted = original;
        calls = 0;
        int thrown = oops_from([&] { (void)is_cancelled([&] { weir::sort(sorted, less); }); });
        CHECK(is_permutation_of(sorted, original));
        return thrown;
    };
    CHECK(sort_by([&](const keyed &a, const keyed &b) { return calls++, by_key(a, b); }) == -1);
    for (int all = calls, guilty = 0; guilty < all; guilty += all / 29) {
        int thrown = sort_by([&](const keyed &a, const keyed &b) {
            return calls++ == guilty ? throw oops{1} : by_key(a, b);
        });
        // How many comparisons a sort makes depends a little on how long its first ones took.
        CHECK(thrown == (calls > guilty ? 1 : -1));
    }
    weir::task<> sorter;
    counter is_known{0};
    sorter = weir::spawn([&] {
        hold_until(is_known);
        sort_by([&](const keyed &a, const keyed &b) {
            if (calls++ == 50000)
                sorter.cancel();
            return by_key(a, b);
        });
        CHECK(calls < 100000);
    });
    is_known++;
    sorter.get();
    sort_by([&](const keyed &, const keyed &) { return pseudo_random(calls++) % 2 == 0; });
    sort_by([](const keyed &, const keyed &) { return true; });
}

TEST(sort, loses_no_element_to_an_exception_among_few_keys_or_in_a_run)
{
    for (int pattern = 1; pattern < 4; pattern++) {
        const std::vector<keyed> original = make_keyed(9001, pattern);
        for (int guilty = 0; guilty < 9000; guilty = guilty * 3 + 1) {
            std::vector<keyed> sorted = original;
            counter calls{0};
            key_order less = [&](const keyed &a, const keyed &b) {
                return calls++ == guilty ? throw oops{1} : by_key(a, b);
            };
            CHECK(oops_from([&] { weir::sort(sorted, less); }) == 1);
            CHECK(is_permutation_of(sorted, original));
        }
    }
}

template <class Number, class Less> static void check_sorts_numbers(Less less)
{
    std::vector<Number> sorted;
    sorted.reserve(3000);
    for (int i = 0; i < 3000; i++)
        sorted.push_back(static_cast<Number>(pseudo_random(i) % 2000 - 1000));
    sorted[7] = static_cast<Number>(-0.0);
    std::vector<Number> expected = sorted;
    std::stable_sort(expected.begin(), expected.end(), less);
    weir::sort(sorted, less);
    CHECK(std::memcmp(sorted.data(), expected.data(), sorted.size() * sizeof(Number)) == 0);
}

POOL_TEST(sort, orders_numbers_as_their_comparator_does)
{
    check_sorts_numbers<int>(std::less<>());
    check_sorts_numbers<unsigned>(std::less<>());
    check_sorts_numbers<int64_t>(std::less<int64_t>());
    check_sorts_numbers<uint64_t>(std::less<>());
    check_sorts_numbers<float>(std::less<>());
    check_sorts_numbers<double>(std::less<double>());
    check_sorts_numbers<int>(std::greater<>());
}

POOL_TEST(sort, moves_elements_that_cannot_be_copied_and_leaves_them_if_it_throws)
{
    std::vector<tracked> items;
    items.reserve(5000);
    for (int i = 0; i < 5000; i++)
        items.emplace_back(i * 7 % 5000);
    int guilty = 77;
    auto less = [&](const tracked &one, const tracked &other) {
        return one.value == guilty ? throw oops{1} : one.value < other.value;
    };
    CHECK(oops_from([&] { weir::sort(items, less); }) == 1 && items[1].value == 7);
    guilty = -2;
    weir::sort(items, less);
    for (size_t i = 0; i < items.size(); i++)
        CHECK(items[i].value == static_cast<int>(i));
}

// The patterns give long cycles of moves, short ones, and none.
POOL_TEST(sort, is_stable_on_elements_that_it_sorts_by_position)
{
    using named = std::pair<keyed, std::string>;
    for (int count : {2, 32, 33, 65, 4999}) {
        for (int pattern = 0; pattern < 5; pattern++) {
            std::vector<named> sorted;
            sorted.reserve(static_cast<size_t>(count));
            for (const keyed &each : make_keyed(count, pattern))
                sorted.emplace_back(each,
                                    "long enough to own memory " + std::to_string(each.second));
            std::vector<named> expected = sorted;
            std::sort(expected.begin(), expected.end());
            weir::sort(sorted,
                       [](named &one, named &other) { return by_key(one.first, other.first); });
            CHECK(sorted == expected);
        }
    }
}

// It has only copies, which may throw.
struct copied {
    std::string text;
    explicit copied(int number) : text(std::to_string(number))
    {
    }
    copied(const copied &) = default;
    copied &operator=(const copied &) = default;
};

TEST(sort, takes_any_random_access_range)
{
    std::deque<std::array<int, 3>> rows;
    std::vector<copied> texts;
    for (int i = 0; i < 2000; i++) {
        rows.push_back({i * 7 % 2000, i, i});
        texts.emplace_back(1000 + i * 7 % 2000);
    }
    weir::sort(rows.rbegin(), rows.rend());
    weir::sort(texts, [](const copied &one, const copied &other) { return one.text < other.text; });
    for (size_t i = 0; i < 2000; i++)
        CHECK(rows[i][0] == static_cast<int>(1999 - i) &&
              texts[i].text == std::to_string(1000 + i));
}
