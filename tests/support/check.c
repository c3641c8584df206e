/* check.c: compares the operands of a check, and ends the test if it fails. */
#include "test.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

/* A test of the pool's threads must not pass because the thread that joined a task ran it. So that
 * happens only under TEST_JOINERS_HELP, which gives threads the stack that a program's have. */
size_t test_stack_size(void)
{
    return getenv("TEST_JOINERS_HELP") ? 8 << 20 : TEST_STACK_SIZE;
}

__attribute__((constructor)) static void limit_main_stack(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_STACK, &limit) == 0) {
        limit.rlim_cur = test_stack_size();
        (void)setrlimit(RLIMIT_STACK, &limit);
    }
}

struct test_value test_from_integer(long long value)
{
    return (struct test_value){(unsigned long long)value, (double)value, .is_negative = value < 0};
}

struct test_value test_from_unsigned(unsigned long long value)
{
    return (struct test_value){.bits = value, .real = (double)value};
}

struct test_value test_from_real(double value)
{
    return (struct test_value){.real = value, .is_real = true};
}

struct test_value test_from_pointer(const volatile void *value)
{
    return test_from_unsigned((uintptr_t)value);
}

void test_fail(const char *file, int line, const char *claim)
{
    fprintf(stderr, "%s:%d: check failed: %s\n", file, line, claim);
    abort();
}

static void print_operand(const char *side, struct test_value value)
{
    if (value.is_real)
        fprintf(stderr, "%s: %.17g\n", side, value.real);
    else if (value.is_negative)
        fprintf(stderr, "%s: %lld\n", side, (long long)value.bits);
    else
        fprintf(stderr, "%s: %llu\n", side, value.bits);
}

static _Noreturn void fail_comparison(const char *file, int line, const char *claim,
                                      struct test_value left, struct test_value right)
{
    print_operand(" left", left);
    print_operand("right", right);
    test_fail(file, line, claim);
}

static bool at_most(struct test_value left, struct test_value right)
{
    if (left.is_real || right.is_real)
        return left.real <= right.real;
    return left.is_negative == right.is_negative ? left.bits <= right.bits : left.is_negative;
}

void test_check_equal(const char *file, int line, const char *claim, struct test_value left,
                      struct test_value right)
{
    if (!at_most(left, right) || !at_most(right, left))
        fail_comparison(file, line, claim, left, right);
}

void test_check_at_most(const char *file, int line, const char *claim, struct test_value left,
                        struct test_value right)
{
    if (!at_most(left, right))
        fail_comparison(file, line, claim, left, right);
}

void test_check_string(const char *file, int line, const char *claim, const char *left,
                       const char *right)
{
    if (left && right && strcmp(left, right) == 0)
        return;
    fprintf(stderr, " left: %s\nright: %s\n", left ? left : "(null)", right ? right : "(null)");
    test_fail(file, line, claim);
}
