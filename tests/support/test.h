/* test.h: declares tests so that the same bodies run under Criterion or under runner.c.
 * Either way, each test has its own process and a timeout. */
#ifndef TEST_H
#define TEST_H

#include <stdbool.h>
#include <stddef.h>

#ifdef TEST_EMULATED
#define TEST_TIMEOUT_SECONDS 600
#else
#define TEST_TIMEOUT_SECONDS 60
#endif

/* Too small for a thread to run the tasks that it joins, unless the pool's stacks are smaller. */
enum { TEST_STACK_SIZE = sizeof(void *) == 4 ? 448 << 10 : 6 << 20 };
/* Of the main thread, and of those that tests start. */
size_t test_stack_size(void);

/* ---- Declaring tests ---- */

#ifdef TEST_WITH_CRITERION
#include <criterion/criterion.h>

#define TEST(suite, name) Test(suite, name, .timeout = TEST_TIMEOUT_SECONDS)
#else
struct test_case {
    const char *name;
    void (*body)(void);
    struct test_case *next;
};

void test_register(struct test_case *test);

#define TEST(suite, name)                                                                          \
    static void test_body_##suite##_##name(void);                                                  \
    __attribute__((constructor)) static void test_register_##suite##_##name(void)                  \
    {                                                                                              \
        static struct test_case test = {#suite "/" #name, test_body_##suite##_##name, 0};          \
        test_register(&test);                                                                      \
    }                                                                                              \
    static void test_body_##suite##_##name(void)
#endif

#define POOL_TEST_AT(suite, name, count)                                                           \
    TEST(suite, name##_on_##count)                                                                 \
    {                                                                                              \
        pool_test_##suite##_##name(count);                                                         \
    }

/* Three tests, in which `workers` is 1, 2 and 8. The body makes its own pool. */
#define POOL_TEST(suite, name)                                                                     \
    static void pool_test_##suite##_##name(int workers);                                           \
    POOL_TEST_AT(suite, name, 1)                                                                   \
    POOL_TEST_AT(suite, name, 2)                                                                   \
    POOL_TEST_AT(suite, name, 8)                                                                   \
    static void pool_test_##suite##_##name(int workers)

/* ---- Scaling: a TSan fiber costs 840 KiB, so sanitized tests use hundreds of them ---- */

#ifdef __has_feature
#define TEST_HAS_FEATURE(feature) __has_feature(feature)
#else
#define TEST_HAS_FEATURE(feature) 0
#endif

/* A build that will run under Valgrind or qemu defines TEST_EMULATED. */
#if defined(TEST_EMULATED) || defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__) ||     \
    TEST_HAS_FEATURE(address_sanitizer) || TEST_HAS_FEATURE(thread_sanitizer)
#define TEST_IS_INSTRUMENTED 1
#define TEST_SCALE(plain, sanitized) (sanitized)
#else
#define TEST_IS_INSTRUMENTED 0
#define TEST_SCALE(plain, sanitized) (plain)
#endif

/* For a number or size of stacks that depends on whether addresses have 64 bits or 32. */
#define TEST_BY_WIDTH(wide, narrow) (sizeof(void *) == 4 ? (narrow) : (wide))

/* ---- Checks ----
 * A failed check prints its operands and aborts the test's process. Criterion's own assertions
 * longjmp, which is safe only on the test's first thread; these work on any thread or fiber.
 * Each operand is evaluated once. */

#define CHECK(condition) ((condition) ? (void)0 : test_fail(__FILE__, __LINE__, #condition))
#define CHECK_EQ(actual, expected)                                                                 \
    test_check_equal(__FILE__, __LINE__, #actual " == " #expected, TEST_VALUE(actual),             \
                     TEST_VALUE(expected))
#define CHECK_LE(left, right)                                                                      \
    test_check_at_most(__FILE__, __LINE__, #left " <= " #right, TEST_VALUE(left), TEST_VALUE(right))
/* For a call that needs a good part of all addresses, which a 32-bit process can really have. */
#define CHECK_TOO_LARGE(call) (sizeof(void *) == 4 ? (void)0 : CHECK_EQ(call, -ENOMEM))
#define CHECK_STR(actual, expected)                                                                \
    test_check_string(__FILE__, __LINE__, #actual " equals " #expected, (actual), (expected))

/* Holds any integer exactly, so that signed and unsigned operands compare by value. */
struct test_value {
    unsigned long long bits;
    double real;
    bool is_negative, is_real;
};

/* clang-format off */
#define TEST_VALUE(value)                                                                          \
    _Generic((value),                                                                              \
        bool: test_from_integer, char: test_from_integer,                                          \
        signed char: test_from_integer, unsigned char: test_from_integer,                          \
        short: test_from_integer, unsigned short: test_from_integer,                               \
        int: test_from_integer, unsigned: test_from_integer,                                       \
        long: test_from_integer, unsigned long: test_from_unsigned,                                \
        long long: test_from_integer, unsigned long long: test_from_unsigned,                      \
        float: test_from_real, double: test_from_real,                                             \
        default: test_from_pointer)(value)
/* clang-format on */

struct test_value test_from_integer(long long value);
struct test_value test_from_unsigned(unsigned long long value);
struct test_value test_from_real(double value);
struct test_value test_from_pointer(const volatile void *value);

_Noreturn void test_fail(const char *file, int line, const char *claim);
void test_check_equal(const char *file, int line, const char *claim, struct test_value left,
                      struct test_value right);
void test_check_at_most(const char *file, int line, const char *claim, struct test_value left,
                        struct test_value right);
void test_check_string(const char *file, int line, const char *claim, const char *left,
                       const char *right);

#endif
