/* service.c: weir runs in a systemd service whose filter kills a process that sets an affinity. */
#include "child.h"
#include "contexts.h"
#include "workload.h"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stdlib.h>
#include <sys/syscall.h>

/* An emulator has no filters for its guest. */
#ifndef TEST_EMULATED

/* As SystemCallFilter= does. */
static void filter_call(unsigned number)
{
    struct sock_filter code[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, number, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
    CHECK_EQ(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), 0);
    CHECK_EQ(
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){LENGTH_OF(code), code}), 0);
}

static int work_in_a_hardened_service(void *workers)
{
    CHECK_EQ(setenv("INVOCATION_ID", "0123456789abcdef0123456789abcdef", 1) | unsetenv("WEIR_PIN"),
             0);
    filter_call(SYS_sched_setaffinity);
    run_in_new_pool(*(int *)workers, use_everything, NULL);
    return use_the_default_pool(NULL);
}

POOL_TEST(service, with_a_filter_is_never_killed_for_pinning)
{
    CHECK_EQ(run_in_child(work_in_a_hardened_service, &workers), 0);
}

#endif
