/* main.c: runs the scenario that the command line names. */
#include "observe.h"

#include <stdlib.h>
#include <string.h>

weir_pool *pool;
weir_token *token;

static struct {
    const char *name;
    void (*run)(void);
} scenarios[64];
static int scenario_count;
static char **arguments;
static int argument_count;
static pthread_t caller;

void register_scenario(const char *name, void (*run)(void))
{
    CHECK(scenario_count < LENGTH_OF(scenarios));
    scenarios[scenario_count].name = name;
    scenarios[scenario_count++].run = run;
}

const char *argument(int position)
{
    CHECK(position < argument_count);
    return arguments[position];
}

int64_t number_argument(int position)
{
    return strtoll(argument(position), NULL, 10);
}

void use_two_workers(void)
{
    destroy_pool(pool);
    pool = make_pool(2);
}

bool on_caller(void)
{
    return pthread_equal(pthread_self(), caller);
}

int main(int argc, char **argv)
{
    for (int i = 0; argc > 1 && i < scenario_count; i++) {
        if (strcmp(argv[1], scenarios[i].name) != 0)
            continue;
        setvbuf(stdout, NULL, _IOLBF, 0);
        arguments = argv + 2;
        argument_count = argc - 2;
        caller = pthread_self();
        pool = make_pool(8); /* bodies that hold their threads at a latch need one each */
        token = make_token();
        scenarios[i].run();
        weir_token_destroy(token);
        destroy_pool(pool);
        return 0;
    }
    fputs("expected the name of a scenario in cases.txt\n", stderr);
    return 2;
}
