// exceptions.cpp: C++ exceptions beside the C interface. It is built as a plugin, which load.c, a C
// program, opens once weir is running, and so also shows that a late C++ runtime is noticed.
#include <weir.h>

#include <atomic>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <exception>
#include <initializer_list>
#include <sys/wait.h>
#include <unistd.h>

extern "C" [[noreturn]] void test_fail(const char *file, int line, const char *claim);
#define CHECK(condition) ((condition) ? void() : test_fail(__FILE__, __LINE__, #condition))

namespace
{

// ---- A task's exceptions stay its own ----

constexpr int task_count = 12;
std::atomic<int> numbers, arrivals;

// Tasks meet in this, so that on one thread their handlers and destructors are interleaved.
void meet(int round)
{
    for (arrivals++; arrivals < round * task_count;)
        CHECK(weir_sleep(WEIR_US(100)) == 0);
}

struct numbered {
    int number;
    bool *is_destroyed;
    ~numbered()
    {
        *is_destroyed = true;
    }
};

struct waits_while_unwinding {
    ~waits_while_unwinding()
    {
        meet(2);
        CHECK(std::uncaught_exceptions() == 1);
    }
};

int wait_in_handler_and_destructor(void *)
{
    int number = numbers++;
    bool is_destroyed = false;
    CHECK(!std::current_exception() && std::uncaught_exceptions() == 0);
    try {
        waits_while_unwinding local;
        try {
            throw numbered{number, &is_destroyed};
        } catch (const numbered &) {
            meet(1);
            CHECK(!is_destroyed);
            throw;
        }
    } catch (const numbered &error) {
        CHECK(error.number == number);
    }
    CHECK(is_destroyed);
    return 0;
}

void check_tasks_keep_their_exceptions(int workers)
{
    weir_pool_options pool_options{};
    pool_options.workers = workers;
    pool_options.spare_threads = WEIR_NONE; // so that tasks must share threads
    weir_group_options options{};
    weir_group *group = nullptr;
    arrivals = 0;
    CHECK(weir_pool_create(&options.pool, &pool_options) == 0);
    CHECK(weir_group_create(&group, &options) == 0);
    for (int i = 0; i < task_count; i++)
        CHECK(weir_group_spawn(group, wait_in_handler_and_destructor, nullptr) == 0);
    CHECK(weir_group_destroy(group) == 0 && weir_pool_destroy(options.pool) == 0);
}

// ---- An exception that escapes from a callback aborts ----

// Converts to any kind of callback.
const auto thrower = [](auto...) -> int { throw 1; };
const auto void_thrower = [](auto...) -> void { throw 1; };
const auto idler = [](auto...) -> int { return 0; };

void reduce_and_throw()
{
    int zero = 0;
    weir_reducer reducer{};
    reducer.size = sizeof zero;
    reducer.identity = &zero;
    reducer.fold = thrower;
    reducer.combine = void_thrower;
    weir_reduce(0, 1, &reducer, nullptr, &zero);
}

void read_and_throw()
{
    weir_pipeline_spec spec{};
    spec.item_size = 1;
    spec.read = thrower;
    spec.transform = spec.write = idler;
    weir_pipeline(&spec, nullptr);
}

void report_and_throw(int64_t count)
{
    weir_for_options options{};
    options.on_progress = void_thrower;
    weir_for(0, count, idler, nullptr, &options);
}

void join_and_throw()
{
    weir_task *task = nullptr;
    weir_spawn(nullptr, thrower, nullptr, &task);
    weir_join(task);
}

void (*const escapes[])() = {
    [] { weir_for(0, 1000, thrower, nullptr, nullptr); },
    [] { weir_for_range(0, 1, thrower, nullptr, nullptr); },
    [] {
        weir_box box = {{0, 0, 0}, {1, 1, 1}};
        weir_for_box(2, &box, nullptr, thrower, nullptr, nullptr);
    },
    [] { weir_both(thrower, nullptr, idler, nullptr); },
    [] { weir_both(idler, nullptr, thrower, nullptr); },
    [] { (weir_both)(thrower, nullptr, idler, nullptr); },
    [] { weir_run(nullptr, thrower, nullptr); },
    [] { weir_shield(thrower, nullptr); },
    [] { weir_within(WEIR_FOREVER, thrower, nullptr); },
    [] { weir_with(&numbers, nullptr, thrower, nullptr); },
    [] { weir_team(nullptr, 1, thrower, nullptr); },
    [] { weir_blocking(thrower, nullptr); },
    [] {
        int two[2] = {};
        weir_sort(two, 2, sizeof *two, thrower, nullptr);
    },
    [] { report_and_throw(0); },
    [] { report_and_throw(1); },
    reduce_and_throw,
    read_and_throw,
    join_and_throw,
};

void (*escape)();

int escape_under_a_handler(void *)
{
    try {
        escape();
    } catch (int) {
        _exit(EXIT_FAILURE);
    }
    return 0;
}

void check_escape_aborts(bool is_in_task)
{
    int ends[2], status = 0;
    CHECK(pipe(ends) == 0);
    pid_t child = fork();
    if (child == 0) {
        weir_task *task = nullptr;
        dup2(ends[1], STDERR_FILENO);
        if (!is_in_task)
            escape_under_a_handler(nullptr);
        else if (weir_spawn(nullptr, escape_under_a_handler, nullptr, &task) == 0)
            weir_join(task);
        _exit(EXIT_FAILURE);
    }
    char message[200] = "";
    CHECK(close(ends[1]) == 0 && waitpid(child, &status, 0) == child);
    CHECK(WIFSIGNALED(status) && WTERMSIG(status) == SIGABRT);
    CHECK(read(ends[0], message, sizeof message - 1) > 0 && close(ends[0]) == 0);
    CHECK(std::strstr(message, "weir: an exception escaped from a callback"));
}

} // namespace

extern "C" void plugin_main()
{
    for (int workers : {1, 2, 8})
        check_tasks_keep_their_exceptions(workers);
    for (auto *each : escapes) {
        escape = each;
        check_escape_aborts(false);
        check_escape_aborts(true);
    }
}
