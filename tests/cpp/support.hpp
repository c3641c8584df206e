// support.hpp: what the C++ tests share. They run under support/runner.c, each in its own process.
#ifndef TESTS_CPP_SUPPORT_HPP
#define TESTS_CPP_SUPPORT_HPP

#include <weir.hpp>

#include <algorithm>
#include <numeric>
#include <stdexcept>
#include <thread>

extern "C" {
struct test_case {
    const char *name;
    void (*body)();
    test_case *next;
};
void test_register(test_case *test);
[[noreturn]] void test_fail(const char *file, int line, const char *claim);
}

using namespace std::chrono_literals;

#define CHECK(...) ((__VA_ARGS__) ? void() : test_fail(__FILE__, __LINE__, #__VA_ARGS__))

#define TEST_NAMED(name, identifier, body)                                                         \
    [[gnu::constructor]] static void register_##identifier()                                       \
    {                                                                                              \
        static test_case test = {name, body, nullptr};                                             \
        test_register(&test);                                                                      \
    }

#define TEST(suite, name)                                                                          \
    static void suite##_##name();                                                                  \
    TEST_NAMED(#suite "/" #name, suite##_##name, suite##_##name)                                   \
    static void suite##_##name()

// Runs the body in pools of 1, 2 and 8 workers, both on an ordinary thread and as a task.
#define POOL_TEST(suite, name)                                                                     \
    static void suite##_##name();                                                                  \
    TEST_NAMED(#suite "/" #name, suite##_##name, [] { run_in_pools(suite##_##name); })             \
    static void suite##_##name()

void run_in_pools(void (*body)());

// A view of a callable, so that the helpers below are compiled once.
class action
{
  public:
    template <class Fn>
    action(const Fn &fn)
        : fn_(&fn), call_([](const void *held) { (void)(*static_cast<const Fn *>(held))(); })
    {
    }

    void operator()() const
    {
        call_(fn_);
    }

  private:
    const void *fn_;
    void (*call_)(const void *);
};

// An exception that weir never makes.
struct oops {
    int number;
};

// The number of the oops that it throws, or -1.
int oops_from(action fn);
// Whether it throws a std::system_error of that kind.
bool fails_with(std::errc kind, action fn);
bool is_cancelled(action fn);
// What a child process that runs it writes to stderr, and then "(aborted)" if it does abort.
std::string stderr_of(action fn);
// How often this thread calls the allocator meanwhile.
int allocations_in(action fn);

// From now on, exceptions that cannot be rethrown are kept. The second returns and forgets their
// numbers, in rising order.
void collect_unthrown();
std::vector<int> take_unthrown();

using counter = std::atomic<int>;
// The first keeps its worker, the second blocks its thread, and the third waits through weir. None
// notices cancellation.
void compute_until(const counter &count, int target = 1);
void hold_until(const counter &count, int target = 1);
void await(const counter &count, int target = 1);
// Counts itself in `started`, and throws weir::cancelled in the end.
void sleep_until_cancelled(counter &started);

// A move-only value that counts its living objects, and so shows a leak or a second destruction.
class tracked
{
  public:
    static counter alive;

    explicit tracked(int number) noexcept : value(number)
    {
        alive++;
    }
    tracked(tracked &&other) noexcept : value(std::exchange(other.value, -1))
    {
        alive++;
    }
    tracked &operator=(tracked &&other) noexcept
    {
        value = std::exchange(other.value, -1);
        return *this;
    }
    ~tracked()
    {
        CHECK(alive-- > 0);
    }

    int value;
};

#endif
