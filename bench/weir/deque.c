/* deque.c: fib with its forks on a plain Chase-Lev deque, to show what the private path saves.
 * There are no thieves, so this is the least that such a fork could cost. */
#include "base/deque.h"
#include "harness.h"

struct work {
    int64_t (*fn)(int n);
    int n;
};

static struct deque forks;

static int64_t fib(int n)
{
    if (n < 2)
        return n;
    struct work job = {fib, n - 2};
    VERIFY(deque_push(&forks, &job));
    int64_t first = fib(n - 1);
    VERIFY(deque_pop(&forks) == &job);
    return first + fib(n - 2);
}

int main(int argc, char **argv)
{
    harness_begin(argc, argv, "");
    offer_fib(fib);
    return harness_end();
}
