/* deque.c: fib with its forks on the Chase-Lev deque that holds tasks, to show what the private
 * path saves. There are no thieves, so this is the least that such a fork could cost. */
#include "queue/deque.h"
#include "harness.h"

struct fork {
    struct work work;
    int64_t (*fn)(int n);
    int n;
};

static struct deque forks;

static int64_t fib(int n)
{
    if (n < 2)
        return n;
    struct fork job; /* the deque reads nothing of the work, so that is not filled in */
    job.fn = fib;
    job.n = n - 2;
    VERIFY(deque_push(&forks, &job.work));
    int64_t first = fib(n - 1);
    VERIFY(deque_pop(&forks) == &job.work);
    return first + fib(n - 2);
}

int main(int argc, char **argv)
{
    harness_begin(argc, argv, "");
    VERIFY(deque_init(&forks, DEQUE_CELLS, 1));
    offer_fib(fib);
    return harness_end();
}
