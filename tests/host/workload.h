/* workload.h: a little of everything that weir does, failures and refusals too. */
#ifndef TESTS_HOST_WORKLOAD_H
#define TESTS_HOST_WORKLOAD_H

#include "fixtures.h"

static inline int use_everything(void *unused)
{
    counter bodies = 0;
    CHECK_EQ(weir_for(0, 1000, count_index, &bodies, NULL), 0);
    CHECK_EQ(count_of(&bodies), 1000);
    run_members(NULL, 4, fork_a_tree, NULL);
    run_members(NULL, 4, sleep_briefly, NULL);
    CHECK_EQ(weir_blocking(fail, NULL), FAILURE);
    CHECK_EQ(weir_wait_fd(-1, POLLIN, 0), -EBADF);
    CHECK_EQ(weir_poll(NULL, 0, WEIR_US(100)), -ETIMEDOUT);

    weir_token *token = make_token();
    weir_group *group = make_group((weir_group_options){.token = token});
    counter started = 0;
    spawn_members(group, 4, sleep_until_cancelled, &started);
    await_count(&started, 4);
    weir_token_cancel(token);
    CHECK_EQ(weir_group_destroy(group), -ECANCELED);
    weir_token_destroy(token);
    return succeed(unused);
}

static inline int use_the_default_pool(void *unused)
{
    return use_everything(unused) | run_as_task(NULL, use_everything, unused);
}

#endif
