/* dependency.c: `after` and `uses` hold a task back, under every bound and every way to cancel. */
#include "contexts.h"
#include "process.h"

/* A task that ends with `status` once it is opened, and that no cancellation reaches. */
typedef struct {
    latch started, open, ended;
    int status;
} gate;

static int pass_gate(void *arg)
{
    gate *self = arg;
    open_latch(&self->started);
    await_open(&self->open);
    open_latch(&self->ended);
    return self->status;
}

static int expect_gate_passed(void *self)
{
    CHECK(is_open(&((gate *)self)->ended));
    return 0;
}

static weir_task_spec using(weir_group *group, weir_fn *fn, void *arg, const weir_use *use)
{
    return (weir_task_spec){.fn = fn, .arg = arg, .group = group, .uses = use, .use_count = 1};
}

static weir_task_spec following(weir_fn *fn, void *arg, weir_task *const *earlier)
{
    return (weir_task_spec){.fn = fn, .arg = arg, .after = earlier, .after_count = 1};
}

static weir_task_spec to_be_discarded(weir_task_spec spec, counter *discards)
{
    spec.fn = must_not_run;
    spec.discard = count_discard;
    spec.arg = discards;
    return spec;
}

static const char datum;
static const weir_use reading = {&datum, false}, writing = {&datum, true};

/* ---- Order ---- */

static int follow_gates(void *other_pool)
{
    gate gates[2] = {0};
    weir_task *earlier[] = {spawn(NULL, pass_gate, &gates[0]),
                            spawn(other_pool, pass_gate, &gates[1])};
    weir_task *later = submit((weir_task_spec){
        .fn = expect_gate_passed, .arg = &gates[1], .after = earlier, .after_count = 2});
    for (int i = 0; i < 2; i++) {
        CHECK_EQ(weir_task_wait(later, WEIR_US(200)), -ETIMEDOUT);
        open_latch(&gates[i].open);
        CHECK_EQ(weir_join(earlier[i]), 0);
    }
    return weir_join(later);
}

POOL_TEST(after, waits_for_every_handle_of_any_pool_from_anywhere)
{
    weir_pool *other = make_pool(1);
    run_everywhere(workers, follow_gates, other);
    destroy_pool(other);
}

static int expect_first(void *starts)
{
    return count_up(starts) == 1 ? 0 : FAILURE;
}

TEST(uses, a_task_that_another_waits_for_starts_before_earlier_ones)
{
    for (int by_handle = 0; by_handle < 2; by_handle++) {
        weir_pool *pool = make_pool(1);
        weir_group *group = make_group((weir_group_options){.pool = pool});
        occupation busy;
        counter starts = 0;
        occupy_workers(&busy, pool, 1);
        spawn_members(group, 10, count_call, &starts);
        weir_task *head = submit(using(group, expect_first, &starts, &writing));
        weir_task_spec next = by_handle ? following(count_call, &starts, &head)
                                        : using(group, count_call, &starts, &reading);
        next.group = group;
        submit_member(next);
        open_latch(&busy.released);
        CHECK_EQ(join_without_helping(head), 0);
        release_workers(&busy);
        CHECK_EQ(weir_group_destroy(group), 0);
        destroy_pool(pool);
    }
}

static int expect_next_number(void *arg)
{
    static int expected;
    return *(const int *)arg == expected++ ? 0 : FAILURE;
}

POOL_TEST(after, a_chain_may_keep_one_handle_and_be_longer_than_the_capacity)
{
    weir_pool *pool = make_pool_with((weir_pool_options){.workers = workers, .capacity = 3});
    weir_task *last = NULL;
    for (int number = 0; number < 300; number++) {
        weir_task *previous = last;
        weir_task_spec spec = following(expect_next_number, &number, &last);
        spec.after_count = previous != NULL;
        spec.arg_size = sizeof number;
        spec.pool = pool;
        CHECK_EQ(weir_submit(&spec, &last), 0);
        if (previous)
            CHECK_EQ(weir_join(previous), 0);
    }
    CHECK_EQ(weir_join(last), 0);
    CHECK_EQ(stats_of(pool).over_capacity, 0);
    destroy_pool(pool);
}

static int meet_the_other_readers(void *arrived)
{
    count_up(arrived);
    await_count(arrived, 3);
    return 0;
}

POOL_TEST(uses, readers_run_together_and_other_groups_and_addresses_do_not_wait)
{
    weir_pool *pool = make_pool(workers);
    weir_group *group = make_group((weir_group_options){.pool = pool});
    weir_group *other = make_group((weir_group_options){.pool = pool});
    gate writer = {0};
    counter arrived = 0;
    submit_member(using(group, pass_gate, &writer, &writing));
    for (int i = 0; i < 3; i++)
        submit_member(using(group, meet_the_other_readers, &arrived, &reading));
    CHECK_EQ(weir_join(submit(using(other, succeed, NULL, &writing))), 0);
    CHECK_EQ(weir_join(submit(using(group, succeed, NULL, &(weir_use){&writer, true}))), 0);
    CHECK_EQ(count_of(&arrived), 0);
    open_latch(&writer.open);
    CHECK_EQ(weir_group_destroy(group) | weir_group_destroy(other), 0);
    destroy_pool(pool);
}

/* ---- Failure ---- */

POOL_TEST(after, a_failure_or_a_skip_discards_the_task_whether_it_is_past_or_to_come)
{
    weir_pool *pool = make_pool(workers);
    weir_group *group = make_group((weir_group_options){.pool = pool});
    gate first = {.status = FAILURE};
    counter discards = 0;
    weir_task *chain[3] = {spawn(pool, pass_gate, &first)};
    weir_task_spec spec = to_be_discarded(following(NULL, NULL, &chain[0]), &discards);
    spec.pool = pool;
    chain[1] = submit(spec);
    spec.after = &chain[1];
    spec.group = group;
    submit_member(spec);
    open_latch(&first.open);
    CHECK_EQ(weir_group_wait(group), -ECANCELED);
    chain[2] = submit(spec);
    CHECK_EQ(weir_join(chain[0]), FAILURE);
    CHECK_EQ(weir_join(chain[1]), -ECANCELED);
    CHECK_EQ(weir_join(chain[2]), -ECANCELED);
    CHECK_EQ(count_of(&discards), 3);
    /* A skip is no failure, so the group is not cancelled. */
    CHECK_EQ(weir_group_wait(group), -ECANCELED);
    spawn_members(group, 1, succeed, NULL);
    CHECK_EQ(weir_group_destroy(group), 0);
    destroy_pool(pool);
}

static void count_failure(void *member_arg, int status, void *count)
{
    (void)member_arg;
    CHECK_EQ(status, FAILURE);
    count_up(count);
}

POOL_TEST(uses, a_failure_is_remembered_through_any_sweep_until_the_group_is_waited_for)
{
    static char others[1000];
    weir_pool *pool = make_pool(workers);
    counter failures = 0, discards = 0;
    weir_group *group = make_group((weir_group_options){
        .pool = pool, .keep_going = true, .on_failure = count_failure, .arg = &failures});
    for (int writes = 0; writes <= 1; writes++) {
        CHECK_EQ(weir_join(submit(using(group, fail, NULL, writes ? &writing : &reading))),
                 FAILURE);
        FOR_EACH (char, other, others)
            submit_member(using(group, succeed, NULL, &(weir_use){other, true}));
        /* A reader does not depend on another reader. */
        CHECK_EQ(weir_join(submit(using(group, succeed, NULL, &reading))), writes ? -ECANCELED : 0);
        submit_member(to_be_discarded(using(group, NULL, NULL, &writing), &discards));
        CHECK_EQ(weir_group_wait(group), FAILURE);
    }
    CHECK_EQ(count_of(&failures), 2);
    CHECK_EQ(count_of(&discards), 2);
    submit_member(using(group, succeed, NULL, &writing));
    CHECK_EQ(weir_group_destroy(group), 0);
    destroy_pool(pool);
}

/* ---- Cancellation: the predecessor outlasts each of these waits ---- */

typedef struct {
    weir_task *anchor;
    counter discards;
} anchorage;

/* One member follows the anchor, and another follows that one. Returns how many got in. */
static int submit_two_behind_anchor(anchorage *self, weir_group *group)
{
    weir_task_spec spec = to_be_discarded(using(group, NULL, NULL, &writing), &self->discards);
    spec.after = &self->anchor;
    spec.after_count = 1;
    if (weir_submit(&spec, NULL) != 0)
        return 0;
    spec.after_count = 0;
    return weir_submit(&spec, NULL) == 0 ? 2 : 1;
}

static int join_a_held_task(void *arg)
{
    anchorage *self = arg;
    return weir_join(
        submit(to_be_discarded(following(NULL, NULL, &self->anchor), &self->discards)));
}

static int cancel_in_every_way(void *arg)
{
    anchorage *self = arg;
    int held = count_of(&self->discards) + 2;
    weir_task *task =
        submit(to_be_discarded(following(NULL, NULL, &self->anchor), &self->discards));
    weir_task_cancel(task);
    CHECK_EQ(weir_join(task), -ECANCELED);
    CHECK_EQ(weir_within(WEIR_MS(1), join_a_held_task, self), -ETIMEDOUT);
    for (int limit = 0; limit <= 1; limit++) {
        weir_token *token = make_token();
        weir_group *groups[] = {
            make_group((weir_group_options){.limit = limit}),
            make_group((weir_group_options){.limit = limit, .token = token}),
            make_group((weir_group_options){.limit = limit, .timeout = WEIR_MS(2)})};
        for (int i = 0; i < LENGTH_OF(groups); i++)
            held += submit_two_behind_anchor(self, groups[i]);
        weir_group_cancel(groups[0]);
        weir_token_cancel(token);
        for (int i = 0; i < LENGTH_OF(groups); i++)
            CHECK_EQ(weir_group_destroy(groups[i]), i == 2 ? -ETIMEDOUT : -ECANCELED);
        weir_token_destroy(token);
    }
    CHECK_EQ(count_of(&self->discards), held);
    return 0;
}

POOL_TEST(after, a_cancelled_task_does_not_wait_for_its_predecessor)
{
    weir_pool *pool = make_pool(1);
    gate anchor = {0};
    anchorage self = {.anchor = spawn(pool, pass_gate, &anchor)};
    run_everywhere(workers, cancel_in_every_way, &self);
    open_latch(&anchor.open);
    CHECK_EQ(weir_join(self.anchor), 0);
    destroy_pool(pool);
}

static int wait_for_group(void *group)
{
    return weir_group_wait(group);
}

POOL_TEST(after, nor_does_one_that_came_while_its_group_was_being_waited_for)
{
    weir_pool *pool = make_pool(workers);
    weir_token *token = make_token();
    weir_group *group = make_group((weir_group_options){.pool = pool, .token = token});
    gate anchor = {0}, member = {0};
    anchorage self = {.anchor = spawn(pool, pass_gate, &anchor)};
    spawn_members(group, 1, pass_gate, &member);
    outside_thread waiter;
    start_blocked_thread(&waiter, wait_for_group, group);
    CHECK_EQ(submit_two_behind_anchor(&self, group), 2);
    weir_token_cancel(token);
    open_latch(&member.open);
    CHECK_EQ(join_thread(&waiter), -ECANCELED);
    CHECK_EQ(count_of(&self.discards), 2);
    open_latch(&anchor.open);
    CHECK_EQ(weir_join(self.anchor), 0);
    CHECK_EQ(weir_group_destroy(group), -ECANCELED);
    weir_token_destroy(token);
    destroy_pool(pool);
}

/* Were the chain finished by recursion, it would overflow the small stacks. */
POOL_TEST(uses, a_discard_never_overtakes_an_earlier_user)
{
    enum { CHAIN = TEST_SCALE(5000, 100) };
    weir_pool *pool =
        make_pool_with((weir_pool_options){.workers = workers, .stack_size = 1 << 17});
    weir_group *group = make_group((weir_group_options){.pool = pool});
    gate writer = {0};
    counter discards = 0, last_discards = 0;
    weir_task *first = submit(using(group, pass_gate, &writer, &writing));
    static weir_task *chain[CHAIN];
    for (int i = 0; i < CHAIN; i++) {
        const weir_use *use = i % 3 ? &reading : &writing;
        chain[i] = submit(to_be_discarded(using(group, NULL, NULL, use), &discards));
        weir_task_cancel(chain[i]);
    }
    weir_task *last = submit(to_be_discarded(using(group, NULL, NULL, &writing), &last_discards));
    CHECK_EQ(weir_task_wait(last, WEIR_MS(5)), -ETIMEDOUT);
    CHECK_EQ(weir_task_wait(chain[0], WEIR_MS(5)), -ETIMEDOUT);
    CHECK_EQ(count_of(&discards), 0);
    open_latch(&writer.open);
    CHECK_EQ(weir_join(first), 0);
    for (int i = 0; i < CHAIN; i++)
        CHECK_EQ(weir_join(chain[i]), -ECANCELED);
    CHECK_EQ(weir_join(last), -ECANCELED);
    CHECK(count_of(&discards) == CHAIN && count_of(&last_discards) == 1);
    CHECK_EQ(weir_group_destroy(group), -ECANCELED);
    destroy_pool(pool);
}

POOL_TEST(uses, a_cancelled_group_keeps_their_order_for_a_member_that_also_waits_outside)
{
    weir_pool *pool = make_pool(workers);
    weir_group *group = make_group((weir_group_options){.pool = pool});
    gate writer = {0}, anchor = {0};
    anchorage self = {.anchor = spawn(pool, pass_gate, &anchor)};
    submit_member(using(group, pass_gate, &writer, &writing));
    hold_until_open(&writer.started);
    CHECK_EQ(submit_two_behind_anchor(&self, group), 2);
    weir_group_cancel(group);
    hold_for(WEIR_MS(5));
    CHECK_EQ(count_of(&self.discards), 0);
    open_latch(&writer.open);
    CHECK_EQ(weir_group_destroy(group), -ECANCELED);
    CHECK_EQ(count_of(&self.discards), 2);
    open_latch(&anchor.open);
    CHECK_EQ(weir_join(self.anchor), 0);
    destroy_pool(pool);
}

POOL_TEST(after, a_group_may_be_cancelled_when_its_pool_is_gone)
{
    weir_pool *pool = make_pool(workers);
    weir_group *group = make_group((weir_group_options){.pool = pool});
    weir_task *outsider = spawn(pool, succeed, NULL);
    weir_task_spec spec = following(succeed, NULL, &outsider);
    spec.group = group;
    CHECK_EQ(weir_join(submit(spec)) | weir_join(outsider) | weir_group_wait(group), 0);
    destroy_pool(pool);
    weir_group_cancel(group);
    CHECK_EQ(weir_group_destroy(group), 0);
}

/* ---- Bounds ---- */

POOL_TEST(uses, a_held_task_counts_against_capacity_and_a_refused_one_leaves_no_use)
{
    weir_pool *pool = make_pool_with((weir_pool_options){.workers = workers, .capacity = 4});
    weir_group *group = make_group((weir_group_options){.pool = pool});
    gate first = {0};
    submit_member(using(group, pass_gate, &first, &writing));
    weir_task_spec spec = using(group, expect_gate_passed, &first, &writing);
    spec.no_wait = true;
    for (int i = 0; i < 3; i++)
        submit_member(spec);
    CHECK_EQ(weir_submit(&spec, NULL), -EAGAIN);
    CHECK_EQ(stats_of(pool).outstanding, 4);
    CHECK_LE(stats_of(pool).suspended, 1);
    spec.no_wait = false;
    spec.admit_timeout = WEIR_MS(1);
    CHECK_EQ(weir_submit(&spec, NULL), -ETIMEDOUT);
    open_latch(&first.open);
    submit_member(using(group, succeed, NULL, &writing));
    CHECK_EQ(weir_group_destroy(group), 0);
    destroy_pool(pool);
}

/* A join may return before the task's successors are ready. A dump waits until they are. */
static void await_passing_on_of_ends(weir_pool *pool)
{
    FILE *nowhere = fopen("/dev/null", "we");
    CHECK(nowhere != NULL);
    CHECK_EQ(weir_pool_dump(pool, nowhere), 0);
    CHECK_EQ(fclose(nowhere), 0);
}

POOL_TEST(after, a_held_member_takes_no_place_and_keeps_its_place_in_the_order)
{
    static const int backlogs[] = {WEIR_NONE, 1};
    weir_pool *pool = make_pool(workers);
    int number = 0;
    FOR_EACH (int, backlog, backlogs) {
        weir_group *group =
            make_group((weir_group_options){.pool = pool, .limit = 1, .backlog = *backlog});
        gate outside = {0}, inside = {0};
        weir_task *anchor = spawn(pool, pass_gate, &outside);
        int first = number;
        weir_task_spec spec = following(expect_next_number, &number, &anchor);
        spec.group = group;
        spec.arg_size = sizeof number;
        spec.no_wait = true;
        for (; number < first + 5; number++)
            submit_member(spec);
        spawn_members(group, 1, pass_gate, &inside);
        hold_until_open(&inside.started);
        int last = number;
        number += *backlog == 1;
        /* One whose dependencies are met is not held, and so needs room like any other. */
        weir_task_spec ready = using(group, expect_next_number, &last, &reading);
        ready.no_wait = true;
        if (*backlog == 1)
            submit_member(ready);
        CHECK_EQ(weir_submit(&ready, NULL), -EAGAIN);
        open_latch(&outside.open);
        CHECK_EQ(weir_join(anchor), 0);
        await_passing_on_of_ends(pool);
        open_latch(&inside.open);
        CHECK_EQ(weir_group_destroy(group), 0);
    }
    destroy_pool(pool);
}

static int submit_a_chain_into_own_group(void *group)
{
    for (int i = 0; i < 100; i++)
        submit_member(using(group, succeed, NULL, &writing));
    return 0;
}

POOL_TEST(uses, a_member_may_submit_more_than_the_capacity_behind_itself)
{
    weir_pool *pool =
        make_pool_with((weir_pool_options){.workers = workers, .capacity = 4, .overdraft = 100});
    for (int limit = 0; limit <= 2; limit++) {
        weir_group *group = make_group((weir_group_options){.pool = pool, .limit = limit});
        submit_member(using(group, submit_a_chain_into_own_group, group, &writing));
        CHECK_EQ(weir_group_destroy(group), 0);
    }
    destroy_pool(pool);
}

/* Every task writes a new address, and reads one that is never written. */
static int stream_through_a_group(void *unused)
{
    enum { TASKS = TEST_SCALE(400000, 3000) };
    static char cells[TASKS + 1];
    weir_group *group = make_group((weir_group_options){0});
    int64_t before = memory_in_use();
    for (int i = 0; i < TASKS; i++) {
        weir_use uses[] = {reading, {&cells[i], false}, {&cells[i + 1], true}};
        submit_member(
            (weir_task_spec){.fn = succeed, .group = group, .uses = uses, .use_count = 3});
    }
    if (!TEST_IS_INSTRUMENTED)
        CHECK_LE(memory_in_use(), before + (5 << 20));
    return weir_group_destroy(group) | succeed(unused);
}

TEST(uses, memory_stays_flat_however_many_addresses_and_readers_pass)
{
    weir_pool *pool = make_pool_with((weir_pool_options){.workers = 2, .capacity = 1024});
    CHECK_EQ(weir_run(pool, stream_through_a_group, NULL), 0);
    CHECK_EQ(run_as_task(pool, stream_through_a_group, NULL), 0);
    destroy_pool(pool);
}

/* ---- Bad input, and the largest input ---- */

TEST(after, bad_lists_are_refused)
{
    weir_group *group = make_group((weir_group_options){0});
    weir_task *valid = spawn(NULL, succeed, NULL), *handles[] = {valid, NULL};
    const weir_use uses[] = {writing, {NULL, false}};
    const weir_task_spec invalid[] = {
        {.after_count = 1},
        {.after = handles, .after_count = -1},
        {.after = handles, .after_count = 2},
        {.after = handles, .after_count = WEIR_MAX_DEPENDENCIES + 1},
        {.uses = uses, .use_count = 1},
        {.group = group, .use_count = 1},
        {.group = group, .uses = uses, .use_count = -1},
        {.group = group, .uses = uses, .use_count = 2},
        {.group = group, .uses = uses, .use_count = WEIR_MAX_DEPENDENCIES + 1},
    };
    FOR_EACH (weir_task_spec, each, invalid) {
        weir_task_spec spec = *each;
        spec.fn = must_not_run;
        weir_task *task = valid;
        CHECK_EQ(weir_submit(&spec, &task), -EINVAL);
        CHECK(task == NULL);
    }
    CHECK_EQ(weir_join(valid), 0);
    CHECK_EQ(weir_group_destroy(group), 0);
}

TEST(uses, the_longest_lists_work)
{
    enum { MOST = TEST_SCALE(WEIR_MAX_DEPENDENCIES, 5000) };
    static weir_use uses[MOST];
    static weir_task *handles[MOST];
    weir_group *group = make_group((weir_group_options){0});
    gate first = {0};
    for (int i = 0; i < MOST; i++)
        uses[i] = (weir_use){&uses[i], i % 2};
    weir_task_spec spec = {
        .fn = pass_gate, .arg = &first, .group = group, .uses = uses, .use_count = MOST};
    weir_task *earlier = submit(spec);
    for (int i = 0; i < MOST; i++)
        handles[i] = earlier;
    spec.fn = expect_gate_passed;
    spec.after = handles;
    spec.after_count = MOST;
    submit_member(spec);
    open_latch(&first.open);
    CHECK_EQ(weir_join(earlier), 0);
    CHECK_EQ(weir_group_destroy(group), 0);
}

static int expect_no_lone_task_yet(void *lone_calls)
{
    CHECK_EQ(count_of(lone_calls), 0);
    return 0;
}

/* The chain is in the middle, so neither end of a queue leads to it. */
static int submit_a_chain_among_lone_tasks(void *by_handle)
{
    weir_group *group = make_group((weir_group_options){0});
    counter lone_calls = 0;
    weir_use use = {&lone_calls, true};
    weir_task_spec link = {expect_no_lone_task_yet, &lone_calls, .group = group, .uses = &use,
                           .use_count = !by_handle};
    spawn_members(group, 5, count_call, &lone_calls);
    weir_task *head = submit(link);
    link.after = &head;
    link.after_count = by_handle != NULL;
    submit_member(link);
    spawn_members(group, 5, count_call, &lone_calls);
    CHECK_EQ(weir_group_destroy(group), 0);
    CHECK_EQ(count_of(&lone_calls), 10);
    return weir_join(head);
}

TEST(after, a_chain_starts_before_the_tasks_that_nothing_waits_for)
{
    weir_pool *pool = make_pool_without_spares(1);
    CHECK_EQ(run_on_pools_thread(pool, submit_a_chain_among_lone_tasks, NULL), 0);
    CHECK_EQ(run_on_pools_thread(pool, submit_a_chain_among_lone_tasks, pool), 0);
    destroy_pool(pool);
    pool = make_pool(1);
    CHECK_EQ(run_on_pools_thread(pool, submit_a_chain_among_lone_tasks, NULL), 0);
    CHECK_EQ(run_on_pools_thread(pool, submit_a_chain_among_lone_tasks, pool), 0);
    destroy_pool(pool);
}
