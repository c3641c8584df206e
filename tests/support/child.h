/* child.h: runs part of a test in a forked process. */
#ifndef TESTS_SUPPORT_CHILD_H
#define TESTS_SUPPORT_CHILD_H

#include "fixtures.h"

#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>

/* Returns the status that fn exits with, or minus the signal that kills it. */
static inline int run_in_child(weir_fn *fn, void *arg)
{
    pid_t child = fork();
    CHECK_LE(0, child);
    if (child == 0) {
        /* A child that hangs must not outlive the test's timeout. */
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        _exit(fn(arg));
    }
    int status = 0;
    CHECK_EQ(waitpid(child, &status, 0), child);
    return WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status);
}

#endif
