/* trial.c: forks the trials, and collects their outcomes. */
#include "trial.h"

#include "test.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

/* Clear of the statuses that sanitizers exit with. */
enum { FIRST_OUTCOME = 100, OUTCOME_COUNT = 10 };

void run_trials(trial_fn *trial, const void *arg, int first, int count, int outcomes[])
{
    pid_t children[MOST_TRIALS_AT_ONCE];
    CHECK_LE(count, MOST_TRIALS_AT_ONCE);
    CHECK_EQ(fflush(NULL), 0);
    for (int i = 0; i < count; i++) {
        children[i] = fork();
        CHECK_LE(0, children[i]);
        if (children[i] == 0) {
            /* A trial that hangs must not outlive the test's timeout. */
            prctl(PR_SET_PDEATHSIG, SIGKILL);
            exit(FIRST_OUTCOME + trial(first + i, arg)); /* not _exit: leaks show at exit */
        }
    }
    for (int i = 0; i < count; i++) {
        int status = 0;
        CHECK_EQ(waitpid(children[i], &status, 0), children[i]);
        outcomes[i] = WIFEXITED(status) ? WEXITSTATUS(status) - FIRST_OUTCOME : -1;
        bool survived = outcomes[i] >= 0 && outcomes[i] < OUTCOME_COUNT;
        if (!survived)
            (void)fprintf(stderr, "trial %d ended with wait status %d\n", first + i, status);
        CHECK(survived);
    }
}
