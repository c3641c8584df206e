// support.cpp: support.hpp.
#include "support.hpp"

#include <csignal>
#include <sys/wait.h>
#include <unistd.h>

counter tracked::alive{0};

void run_in_pools(void (*body)())
{
    for (int workers : {1, 2, 8}) {
        weir::pool pool(workers);
        pool.run(body);
        weir::spawn(body, weir::task_options().pool(pool)).join();
        CHECK(tracked::alive == 0);
    }
}

int oops_from(action fn)
{
    try {
        fn();
    } catch (const oops &thrown) {
        return thrown.number;
    }
    return -1;
}

bool fails_with(std::errc kind, action fn)
{
    try {
        fn();
    } catch (const std::system_error &error) {
        return error.code() == kind;
    }
    return false;
}

bool is_cancelled(action fn)
{
    try {
        fn();
    } catch (const weir::cancelled &error) {
        return error.code() == std::errc::operation_canceled;
    }
    return false;
}

std::string stderr_of(action fn)
{
    FILE *file = std::tmpfile();
    CHECK(file != nullptr);
    pid_t child = fork();
    if (child == 0) {
        dup2(fileno(file), STDERR_FILENO);
        fn();
        _exit(0);
    }
    int status = 0;
    CHECK(waitpid(child, &status, 0) == child);
    char text[1000] = "";
    CHECK(pread(fileno(file), text, sizeof text - 1, 0) >= 0 && std::fclose(file) == 0);
    bool has_aborted = WIFSIGNALED(status) && WTERMSIG(status) == SIGABRT;
    CHECK(status == 0 || has_aborted);
    return text + std::string(has_aborted ? "(aborted)" : "");
}

static thread_local int allocations;

// The linker sends the calls of weir and of these tests here. _Znwm is operator new.
extern "C" {
void *__real_malloc(size_t size);
void *__real_calloc(size_t count, size_t size);
int __real_posix_memalign(void **memory, size_t alignment, size_t size);
void *__real__Znwm(size_t size);

void *__wrap_malloc(size_t size)
{
    allocations++;
    return __real_malloc(size);
}

void *__wrap_calloc(size_t count, size_t size)
{
    allocations++;
    return __real_calloc(count, size);
}

int __wrap_posix_memalign(void **memory, size_t alignment, size_t size)
{
    allocations++;
    return __real_posix_memalign(memory, alignment, size);
}

void *__wrap__Znwm(size_t size)
{
    allocations++;
    return __real__Znwm(size);
}
}

int allocations_in(action fn)
{
    int before = allocations;
    fn();
    return allocations - before;
}

static std::mutex unthrown_lock;
static std::vector<int> unthrown;

void collect_unthrown()
{
    weir::set_unthrown_handler([](const std::exception_ptr &exception) noexcept {
        int number = oops_from([&] { std::rethrow_exception(exception); });
        std::lock_guard held(unthrown_lock);
        unthrown.insert(std::lower_bound(unthrown.begin(), unthrown.end(), number), number);
    });
}

std::vector<int> take_unthrown()
{
    std::lock_guard held(unthrown_lock);
    return std::exchange(unthrown, {});
}

void compute_until(const counter &count, int target)
{
    while (count < target)
        std::this_thread::yield();
}

void hold_until(const counter &count, int target)
{
    while (count < target)
        std::this_thread::sleep_for(20us);
}

void await(const counter &count, int target)
{
    while (count < target)
        weir::shield([] { weir::sleep_for(100us); });
}

void sleep_until_cancelled(counter &started)
{
    started++;
    weir::sleep_for(weir::forever);
}
