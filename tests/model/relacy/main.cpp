/* main.cpp: runs scenarios under Relacy, and prints the history of the first schedule to fail.
 * Usage: relacy MULTIPLE [PREFIX] */
#include "operations.hpp"

#include <csignal>

extern "C" const model_scenario __start_model_scenarios[], __stop_model_scenarios[];

/* A schedule that chooses a thread this many times is a livelock. */
constexpr unsigned MOST_TURNS = 100000;

static const model_scenario *current_scenario;
static unsigned long schedules_begun;

struct suite : rl::test_suite<suite, 1> {
    static const rl::thread_id_t dynamic_thread_count = MODEL_THREADS - 1;

    void thread(unsigned)
    {
        schedules_begun++;
        shadow_reset();
        schedule_reset();
        system_reset();
        current_scenario->run();
    }
};

static bool explore(rl::test_params &params, bool replays)
{
    rl::ostringstream failing_state;
    using scheduler = rl::random_scheduler<MODEL_THREADS>;
    if (rl::run_test<suite, scheduler>(params, failing_state, replays) == rl::test_result_success)
        return true;
    params.initial_state = failing_state.str();
    return false;
}

static bool check(const model_scenario &scenario, long multiple)
{
    std::ostream nowhere(nullptr);
    rl::test_params params;
    params.iteration_count = static_cast<rl::iteration_t>(scenario.schedules * multiple);
    params.execution_depth_limit = MOST_TURNS;
    params.progress_stream = &nowhere;
    current_scenario = &scenario;
    schedules_begun = 0;
    bool passed = explore(params, false);
    std::cout << scenario.name << (passed ? ": schedules passed: " : ": FAILED in schedule ")
              << params.stop_iteration << std::endl;
    if (!passed) {
        params.collect_history = true;
        params.iteration_count = params.stop_iteration;
        (void)explore(params, true);
    }
    return passed;
}

/* A write to a frame that has returned is not always a race that Relacy can see. */
static void report_crash(int number)
{
    char message[160];
    int size = snprintf(message, sizeof message, "%s: FAILED in schedule %lu\nCRASH (signal %d)\n",
                        current_scenario->name, schedules_begun, number);
    _exit(write(STDOUT_FILENO, message, static_cast<size_t>(size)) > 0 ? 1 : 2);
}

int main(int count, char **arguments)
{
    long multiple = count > 1 ? strtol(arguments[1], nullptr, 10) : 0;
    const char *prefix = count > 2 ? arguments[2] : "";
    bool has_run = false;
    for (int number : {SIGSEGV, SIGBUS, SIGILL, SIGABRT})
        (void)signal(number, report_crash);
    for (auto *scenario = __start_model_scenarios; scenario < __stop_model_scenarios; scenario++) {
        if (multiple < 1 || strncmp(scenario->name, prefix, strlen(prefix)) != 0)
            continue;
        if (!check(*scenario, multiple))
            return 1;
        has_run = true;
    }
    if (!has_run)
        std::cerr << "Give a multiple of 1 or more, and the start of a scenario's name\n";
    return has_run ? 0 : 2;
}
