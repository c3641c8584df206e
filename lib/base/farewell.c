/* farewell.c: see farewell.h. */
#include "base/farewell.h"

#include "platform/atomic.h"
#include "platform/clock.h"
#include "platform/os_thread.h"
#include "platform/sanitizer.h"

static ATOMIC(int) farewells;
static ATOMIC(bool) process_is_exiting;

bool farewell_begin(bool must)
{
    if (!tsan_is_present())
        return true;
    /* The count, and then the flag: pairs with farewells_await(), which does the reverse. */
    (void)atomic_add(&farewells, 1, SEQ_CST);
    bool may_end = must || !atomic_get(&process_is_exiting, SEQ_CST);
    if (!may_end)
        farewell_end();
    return may_end;
}

void farewell_end(void)
{
    if (tsan_is_present())
        (void)atomic_sub(&farewells, 1, SEQ_CST);
}

void farewells_after_fork_in_child(void)
{
    atomic_set(&farewells, 0, RELAXED);
}

/* Not for ever: a thread may be stuck in the program's thread-local destructors. */
__attribute__((destructor)) static void farewells_await(void)
{
    if (!tsan_is_present())
        return;
    atomic_set(&process_is_exiting, true, SEQ_CST);
    for (weir_time deadline = deadline_after(BURST_TIME);
         atomic_get(&farewells, SEQ_CST) > 0 && !deadline_has_passed(deadline);)
        os_thread_sleep(MONITOR_PERIOD);
}
