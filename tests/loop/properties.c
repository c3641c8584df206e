/* properties.c: seeded random loops against the serial loop that they stand for. */
#include "probe.h"

#include <signal.h>
#include <stdlib.h>

enum { MOST_INDICES = 600 };

typedef struct {
    int status[MOST_INDICES]; /* what each index returns */
    bool waits[MOST_INDICES];
    int returned[MOST_INDICES]; /* what each call returned, by its first index */
} script;

static int pick(unsigned *seed, int choices)
{
    return rand_r(seed) % choices;
}

/* A range runs to its end, and returns the first status in it. */
static int play_range(probe *loop, int64_t begin, int64_t end)
{
    script *plan = loop->context;
    int status = 0;
    if (loop->range_body && loop->options.max_grain)
        CHECK_LE(end - begin, loop->options.max_grain);
    if (loop->range_body && end - begin < loop->options.grain)
        CHECK_EQ(count_up(&loop->count), 1);
    for (int64_t at = begin - loop->begin; at < end - loop->begin; at++) {
        if (plan->waits[at]) {
            int waited = at % 2 ? weir_yield() : weir_sleep(WEIR_US(1));
            CHECK(waited == 0 || weir_cancelled());
        }
        status = status ? status : plan->status[at];
    }
    return plan->returned[begin - loop->begin] = status;
}

static int play_index(probe *loop, int64_t index)
{
    return play_range(loop, index, index + 1);
}

static void invent_loop(probe *loop, unsigned *seed)
{
    int count = pick(seed, pick(seed, 3) ? MOST_INDICES : 12);
    const int64_t begins[] = {0, -count / 2, INT64_MIN, INT64_MAX - count, rand_r(seed)};
    loop->begin = begins[pick(seed, LENGTH_OF(begins))];
    loop->end = loop->begin + count;
    loop->body = play_index;
    loop->range_body = pick(seed, 3) ? NULL : play_range;
    loop->with_locals = pick(seed, 3) == 0;
    loop->options.limit = pick(seed, 2) ? pick(seed, 3) : pick(seed, 13);
    loop->options.grain = pick(seed, 2) ? 0 : pick(seed, 40);
    loop->options.max_grain = pick(seed, 2) ? 0 : loop->options.grain + pick(seed, 20);
    loop->options.keep_going = pick(seed, 3) == 0;
    loop->options.from_front = pick(seed, 4) == 0;
}

static void invent_script(script *plan, int count, unsigned *seed)
{
    for (int left = count ? pick(seed, 2) * pick(seed, 12) : 0; left > 0; left--)
        plan->waits[pick(seed, count)] = true;
    const int events[] = {WEIR_BREAK, WEIR_STOP, FAILURE, OTHER_FAILURE};
    for (int kind = 0; kind < LENGTH_OF(events); kind++) {
        bool wanted = count > 0 && pick(seed, kind == 0 ? 2 : 6) == 0;
        for (int left = wanted ? 1 + pick(seed, 4) : 0; left > 0; left--)
            plan->status[pick(seed, count)] = events[kind];
    }
}

static bool is_failure(int status)
{
    return status != 0 && status != WEIR_BREAK && status != WEIR_STOP;
}

/* How many indices `for (i = begin; i < end; i++)` would run. */
static int serial_length(const probe *loop, const script *plan, int count)
{
    for (int at = 0; at < count; at++) {
        if (plan->status[at] && !(loop->options.keep_going && is_failure(plan->status[at])))
            return at + 1;
    }
    return count;
}

static void check_against_script(const probe *loop, const script *plan, int count, int status)
{
    int failures = 0, lowest_break = count;
    bool stopped = false;
    for (int at = count - 1; at >= 0; at--) {
        failures += is_failure(plan->returned[at]);
        stopped |= plan->returned[at] == WEIR_STOP;
        lowest_break = plan->returned[at] == WEIR_BREAK ? at : lowest_break;
    }
    bool broke = lowest_break < count;

    CHECK_EQ(loop->result.completed, !failures && !stopped && !broke);
    CHECK_EQ(loop->result.failures, failures);
    CHECK_EQ(status, failures ? plan->returned[loop->result.failed_index - loop->begin] : 0);
    CHECK_EQ(is_failure(status), failures > 0);
    if (failures && !loop->options.keep_going)
        return;
    CHECK_EQ(loop->result.broke, broke && !stopped);
    if (loop->result.broke)
        CHECK_EQ(loop->result.lowest_break, loop->begin + lowest_break);
    if (!stopped)
        check_visited(loop, loop->begin, loop->begin + lowest_break);
}

static void check_seed(unsigned seed)
{
    script plan = {0};
    probe loop = {.context = &plan};
    invent_loop(&loop, &seed);
    int count = (int)(loop.end - loop.begin);
    invent_script(&plan, count, &seed);

    check_against_script(&loop, &plan, count, run_probe(&loop));
    if (loop.options.limit == 1 && !loop.range_body) {
        int length = serial_length(&loop, &plan, count);
        CHECK_EQ(count_of(&loop.started), length);
        check_visited(&loop, loop.begin, loop.begin + length);
    }
}

static counter current_seed;

/* A failed check aborts; say which loop it was. */
static void name_the_seed(int signal_number)
{
    (void)signal_number;
    fprintf(stderr, "seed %d\n", count_of(&current_seed));
}

LOOP_TEST(properties, random_loops_agree_with_the_serial_loop)
{
    CHECK_EQ(sigaction(SIGABRT, &(struct sigaction){.sa_handler = name_the_seed}, NULL), 0);
    for (int round = 0; round < TEST_SCALE(300, 60); round++)
        check_seed((unsigned)count_up(&current_seed) * 2654435761U);
}
