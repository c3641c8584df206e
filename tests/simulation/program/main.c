/* main.c: runs the programs of consecutive seeds, and names the seed of one that fails. */
#include "program/host.h"
#include "program/program.h"

#include <inttypes.h>
#include <signal.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

/* Of real time, for one program. */
enum { PATIENCE_SECONDS = 120 };

static struct program program;
static uint64_t seed;

void fail(const char *format, ...)
{
    va_list arguments;
    flockfile(stderr);
    program_print(&program, stderr);
    fprintf(stderr, "seed %" PRIu64 " failed: ", seed);
    va_start(arguments, format);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    fprintf(stderr, "\nrun it again with: %s %" PRIu64 "\n", host_replay_command, seed);
    _exit(EXIT_FAILURE);
}

static void fail_on_signal(int number)
{
    /* NOLINTNEXTLINE(bugprone-signal-handler): the process is lost anyway */
    fail("%s", number == SIGALRM ? "hang: the program has not ended" : strsignal(number));
}

static void catch_signals(void)
{
    static const int fatal[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGALRM};
    static char stack[1 << 17];
    struct sigaction action = {.sa_handler = fail_on_signal, .sa_flags = SA_ONSTACK}, earlier;
    for (size_t i = 0; i < sizeof fatal / sizeof *fatal; i++) {
        /* A sanitizer's own handler says more, and then aborts. */
        if (sigaction(fatal[i], NULL, &earlier) == 0 && earlier.sa_handler == SIG_DFL) {
            sigaction(fatal[i], &action, NULL);
            if (fatal[i] == SIGSEGV)
                sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
        }
    }
}

static bool parse_number(const char *text, uint64_t *number)
{
    char *end;
    errno = 0;
    *number = strtoull(text, &end, 10);
    return *text >= '0' && *text <= '9' && !*end && !errno;
}

static void run_program(void)
{
    program_run(&program);
}

int main(int argc, char **argv)
{
    uint64_t first, most, seconds;
    if (argc != 4 || !parse_number(argv[1], &first) || !parse_number(argv[2], &most) ||
        !parse_number(argv[3], &seconds)) {
        fprintf(stderr, "Usage: %s FIRST_SEED MOST_SEEDS MOST_SECONDS (0: no limit)\n", argv[0]);
        return 2;
    }
    catch_signals();
    time_t started = time(NULL);
    uint64_t done = 0;
    do {
        seed = first + done++;
        alarm(PATIENCE_SECONDS);
        program_generate(&program, seed);
        host_run(seed, run_program);
    } while (done != most && (!seconds || (uint64_t)(time(NULL) - started) < seconds));
    printf("seeds %" PRIu64 " to %" PRIu64 ": %" PRIu64 " passed, %.2f ms of CPU each\n", first,
           seed, done, 1e3 * (double)clock() / CLOCKS_PER_SEC / (double)done);
    host_report();
    return 0;
}
