/* windows.c: states that last nanoseconds in real use, held still through weir's internals. */
#include "fixtures.h"
#include "wait/token.h"
#include "wait/waiter.h"

/* As if the cancelling thread lost its CPU just after setting the flag. */
static void begin_to_cancel(weir_token *token)
{
    cancel_begin();
    atomic_set(&token->cancelled, true, SEQ_CST);
}

static int cancel_then_loop(int64_t index, void *token)
{
    (void)index;
    begin_to_cancel(token);
    counter bodies = 0;
    return weir_for(0, 1, count_index, &bodies, NULL);
}

POOL_TEST(windows, a_token_that_an_inner_loop_saw_first_is_no_failure_of_the_outer)
{
    weir_for_result result;
    weir_for_options options = {
        .pool = make_pool(workers), .token = make_token(), .result = &result};
    CHECK_EQ(weir_for(0, 1, cancel_then_loop, options.token, &options), -ECANCELED);
    CHECK_EQ(result.failures, 0);
    weir_token_destroy(options.token);
    destroy_pool(options.pool);
}

POOL_TEST(windows, a_group_reports_a_token_that_only_its_skipped_member_saw)
{
    weir_pool *pool = make_pool(workers);
    weir_token *token = make_token();
    weir_group *group = make_group((weir_group_options){.pool = pool, .token = token});
    occupation busy;
    occupy_workers(&busy, pool, workers);
    weir_task *member = submit((weir_task_spec){.fn = must_not_run, .group = group});
    begin_to_cancel(token);
    release_workers(&busy);
    CHECK_EQ(weir_join(member), -ECANCELED);
    CHECK_EQ(weir_group_destroy(group), -ECANCELED);
    weir_token_destroy(token);
    destroy_pool(pool);
}

/* Otherwise each release of a semaphore would walk past every cancelled waiter yet to resume. */
TEST(windows, a_search_for_a_waiter_passes_each_cancelled_one_only_once)
{
    struct waiter waiters[4];
    struct list list = {0};
    for (int i = 0; i < LENGTH_OF(waiters); i++) {
        waiter_init(&waiters[i], WAIT_SEMAPHORE, NULL);
        watch_join(&list, &waiters[i].watch, &waiters[i]);
        CHECK(i == 2 || waiter_claim(&waiters[i], -ECANCELED));
    }
    CHECK(waiters_claim_first(&list) == &waiters[2]);
    CHECK(list.first == &waiters[3].watch.link);
    CHECK(waiters_claim_first(&list) == NULL);
    CHECK(list_is_empty(&list));
}
