/* runner.c: runs each test in a process of its own, where Criterion cannot: under TSan, qemu
 * and Valgrind. Arguments select the tests whose "suite/name" contains any of them, and
 * TEST_EXCEPT leaves out those that match one of its shell patterns, which | separates. */
#include "test.h"

#include <fnmatch.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static struct test_case *first_test;
static struct test_case **last_link = &first_test;

void test_register(struct test_case *test)
{
    *last_link = test;
    last_link = &test->next;
}

static bool is_selected(const struct test_case *test, int count, char **filters)
{
    for (int i = 0; i < count; i++)
        if (strstr(test->name, filters[i]))
            return true;
    return count == 0;
}

static bool matches_any(const char *patterns, const char *name)
{
    char pattern[256];
    int length = (int)strcspn(patterns, "|");
    snprintf(pattern, sizeof pattern, "%.*s", length, patterns);
    return fnmatch(pattern, name, 0) == 0 ||
           (patterns[length] && matches_any(patterns + length + 1, name));
}

/* The parent keeps the time, which leaves alarms and signal masks to the test. */
static bool ends_in_time(pid_t child, int *status)
{
    const struct timespec millisecond = {.tv_nsec = 1000000};

    for (int waited = 0; waited < TEST_TIMEOUT_SECONDS * 1000; waited++) {
        pid_t ended = waitpid(child, status, WNOHANG);
        CHECK(ended >= 0);
        if (ended == child)
            return true;
        nanosleep(&millisecond, NULL);
    }
    kill(child, SIGKILL);
    waitpid(child, status, 0);
    return false;
}

static bool passes(const struct test_case *test)
{
    fflush(stdout);
    pid_t child = fork();
    CHECK(child >= 0);
    if (child == 0) {
        test->body();
        exit(EXIT_SUCCESS); /* not _exit: sanitizers give their verdict at exit */
    }

    int status = 0;
    if (!ends_in_time(child, &status))
        printf("FAIL %s: timed out after %d s\n", test->name, TEST_TIMEOUT_SECONDS);
    else if (WIFSIGNALED(status))
        printf("FAIL %s: %s\n", test->name, strsignal(WTERMSIG(status)));
    else if (status != 0)
        printf("FAIL %s: exit status %d\n", test->name, WEXITSTATUS(status));
    return status == 0;
}

int main(int argc, char **argv)
{
    int passed = 0;
    int failed = 0;
    int left_out = 0;
    const char *except = getenv("TEST_EXCEPT");

    for (const struct test_case *test = first_test; test; test = test->next) {
        if (!is_selected(test, argc - 1, argv + 1))
            continue;
        if (except && matches_any(except, test->name))
            left_out++;
        else if (passes(test))
            passed++;
        else
            failed++;
    }
    if (left_out > 0)
        printf("%d left out by TEST_EXCEPT=%s\n", left_out, except);
    printf("%d passed, %d failed\n", passed, failed);
    return passed > 0 && failed == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
