/* run_tasks.c: runs a node's children as tasks, alone or in a group. */
#include "program/run.h"

struct brood {
    const struct node *node;
    weir_group *group;
    struct anchor anchor;
    weir_time since;
    atomic_int running, starts, reporting;
    int reports, last_started;
    int live; /* the owner's spawns that have not ended; under the host's lock */
};

int overdrafts_after(weir_time passed)
{
    weir_time overdrafts = 1 + passed / WEIR_SECONDS(1);
    return overdrafts < host_most_overdrafts() ? (int)overdrafts : host_most_overdrafts();
}

static void count_in(struct brood *brood, const struct node *child)
{
    const struct node *node = brood->node;
    struct record *record = record_of(child);
    int capacity = (int)world.program->pools[node->pool].capacity;
    host_lock();
    record->is_counted = !record->is_over;
    int live = brood->live += record->is_counted;
    int outside = world.outside_tasks[node->pool] += record->is_counted && node->is_outside;
    host_unlock();
    EXPECT_AT(child, outside <= capacity, "outside spawns keep to the capacity");
    int above =
        world.program->pools[node->pool].overdraft * overdrafts_after(weir_now() - world.began);
    EXPECT_AT(child, live <= capacity + above, "a nested spawner keeps to its overdraft");

    /* Cancelled members leave the backlog before they are discarded. */
    bool loses_none = true;
    for (int i = 0; i < node->count; i++)
        loses_none &= !node->children[i]->is_cancellable;
    int backlog = node->backlog == WEIR_NONE ? 0 : node->backlog;
    if (node->limit && node->backlog && loses_none && !node->has_dependencies)
        EXPECT_AT(child, live <= node->limit + backlog, "the backlog holds");
}

static void count_out(struct record *record)
{
    const struct node *node = record->brood->node;
    host_lock();
    record->is_over = true;
    record->brood->live -= record->is_counted;
    world.outside_tasks[node->pool] -= record->is_counted && node->is_outside;
    host_unlock();
}

static void submit(struct brood *brood, int position);

static int task_main(void *arg)
{
    struct node *child = *(struct node **)arg;
    struct record *record = record_of(child);
    struct brood *brood = record->brood;
    const struct node *node = brood->node;
    int running = count_add(&brood->running, 1);
    EXPECT_AT(child, !node->limit || running <= node->limit, "a group holds its limit");
    expect_rate_kept(node, count_add(&brood->starts, 1), brood->since);
    expect_dependencies_met(&brood->anchor, record->position);
    if (node->limit == 1 && !node->has_dependencies && !child->submission.is_by_sibling) {
        EXPECT_AT(child, child->id > brood->last_started, "members start in order");
        brood->last_started = child->id;
    }
    int next = record->position + 1;
    if (next < node->count && node->children[next]->submission.is_by_sibling)
        submit(brood, next);
    int status = run_node(child);
    count_add(&brood->running, -1);
    count_out(record);
    return status;
}

static void task_discard(void *arg)
{
    const struct node *child = *(struct node **)arg;
    struct record *record = record_of(child);
    EXPECT_AT(child, record->discards++ == 0 && record->starts == 0, "nothing is discarded twice");
    EXPECT_AT(child,
              child->is_cancellable ||
                  dependency_may_have_failed(record->brood->node, record->position),
              "only a cancelled task is discarded, or one whose dependency failed");
    record->result = -ECANCELED;
    if (child->variant)
        EXPECT_SUCCESS(weir_sleep(child->submission.delay));
    count_out(record);
}

static void expect_fair_refusal(const struct node *child, int status, weir_time since)
{
    const struct submission *how = &child->submission;
    if (status == -ECANCELED) {
        /* A sibling may be cancelled alone. */
        EXPECT_AT(child, child->is_cancellable || weir_cancelled(), "only cancellation refuses");
    } else if (status == -EAGAIN) {
        EXPECT_AT(child, how->no_wait, "only no_wait gives -EAGAIN");
    } else {
        expect_fair_wait(child, status, since,
                         how->admit_timeout ? how->admit_timeout : WEIR_FOREVER);
    }
}

static void submit(struct brood *brood, int position)
{
    const struct node *node = brood->node, *child = node->children[position];
    const struct submission *how = &child->submission;
    struct record *record = record_of(child);
    record->brood = brood;
    record->position = position;
    weir_task_spec spec = {.fn = task_main,
                           .arg = (void *)&node->children[position],
                           .arg_size = how->copies_arg ? sizeof(void *) : 0,
                           .discard = task_discard,
                           .pool = world.pools[node->pool],
                           .group = brood->group,
                           .priority = how->priority,
                           .no_wait = how->no_wait,
                           .share_threads = how->shares_thread,
                           .admit_timeout = how->admit_timeout};
    struct dependencies lists;
    dependencies_fill(&lists, &spec, &brood->anchor, position);
    weir_time since = weir_now();
    int status = weir_submit(&spec, how->has_handle ? &record->handle : NULL);
    if (status) {
        expect_fair_refusal(child, status, since);
        count_add(&world.refused[node->pool], 1);
        return;
    }
    record->is_accepted = true;
    count_add(&world.accepted[node->pool], 1);
    if (!how->is_by_sibling)
        count_in(brood, child);
}

static void submit_all(struct brood *brood)
{
    const struct node *node = brood->node;
    anchor_start(&brood->anchor, node);
    for (int i = 0; i < node->count; i++) {
        const struct node *child = node->children[i];
        const struct submission *how = &child->submission;
        if (how->is_by_sibling)
            continue;
        submit(brood, i);
        weir_task *handle = record_of(child)->handle;
        if (handle && child->variant) {
            weir_time since = weir_now();
            expect_fair_wait(child, weir_task_wait(handle, how->delay), since, how->delay);
        } else if (how->is_cancelled) {
            host_compute(how->delay);
        }
        if (handle && how->is_cancelled)
            weir_task_cancel(handle);
    }
}

static void expect_settled(const struct node *child)
{
    const struct record *record = record_of(child);
    EXPECT_AT(child, record->starts == record->ends, "its owner outlasts it");
    EXPECT_AT(child, record->starts + record->discards == record->is_accepted,
              "a task runs or is discarded once if accepted, and never if refused");
}

static void join_all(const struct node *node)
{
    for (int i = 0; i < node->count; i++) {
        const struct node *child = node->children[node->variant ? i : node->count - 1 - i];
        const struct record *record = record_of(child);
        if (record->handle) {
            weir_case end = {.kind = WEIR_ENDED, .task = record->handle};
            if (child->id % 3 == 0)
                expect_fair_wait(child, weir_select(&end, 1, WEIR_FOREVER), 0, WEIR_FOREVER);
            record_of(node)->is_joining = true;
            int status = weir_join(record->handle);
            record_of(node)->is_joining = false;
            expect_settled(child);
            EXPECT_AT(child, status == record->result, "weir_join gives the task's status");
        }
    }
}

void run_spawn(const struct node *node)
{
    struct brood brood = {.node = node, .since = weir_now()};
    submit_all(&brood);
    join_all(node);
    anchor_finish(&brood.anchor);
    for (int i = 0; i < node->count; i++)
        expect_settled(node->children[i]);
}

static void report_failure(void *member, int status, void *arg)
{
    struct brood *brood = arg;
    const struct node *child = *(struct node **)member;
    EXPECT_AT(child, status == child->status, "on_failure gets the member's status");
    take_turn(brood->node, &brood->reporting);
    brood->reports++;
}

static void expect_group_outcome(const struct brood *brood, int status)
{
    const struct node *node = brood->node;
    int failures = 0;
    bool is_won = false, is_a_failure = false, is_cut_short = false, is_cancellable = false;
    for (int i = 0; i < node->count; i++) {
        const struct node *child = node->children[i];
        const struct record *record = record_of(child);
        expect_settled(child);
        failures += record->result > 0;
        is_a_failure |= record->result > 0 && record->result == status;
        is_won |=
            (node->first_success || node->first_to_end) && record->ends && record->result == 0;
        is_cut_short |= record->result == -ECANCELED && !child->submission.is_cancelled;
        is_cancellable |= child->is_cancellable;
    }
    EXPECT_AT(node, !node->has_callbacks || brood->reports == failures, "each failure is reported");
    if (is_won)
        EXPECT_AT(node, status == 0 || (node->first_to_end && is_a_failure),
                  "a race that was won succeeds");
    else if (failures)
        EXPECT_AT(node, is_a_failure, "a group gives a member's failure");
    else if (status == -ETIMEDOUT)
        EXPECT_AT(node, node->time && weir_now() - brood->since >= node->time, "it timed out");
    else if (status)
        EXPECT_AT(node, status == -ECANCELED && is_cancellable, "only cancellation cuts it short");
    else
        EXPECT_AT(node, !is_cut_short, "a group says that it was cut short");
}

static int join_group(const struct brood *brood, int (*join)(weir_group *group))
{
    record_of(brood->node)->is_joining = true;
    int status = join(brood->group);
    record_of(brood->node)->is_joining = false;
    return status;
}

void run_group(const struct node *node)
{
    struct brood brood = {.node = node, .since = weir_now()};
    weir_group_options options = {.pool = world.pools[node->pool],
                                  .limit = node->limit,
                                  .backlog = node->backlog,
                                  .rate = rate_of(node),
                                  .keep_going = node->keep_going,
                                  .share_threads = node->share_threads,
                                  .first_success = node->first_success,
                                  .first_to_end = node->first_to_end,
                                  .timeout = node->time,
                                  .token = token_of(node),
                                  .on_failure = node->has_callbacks ? report_failure : NULL,
                                  .arg = &brood};
    EXPECT_SUCCESS(weir_group_create(&brood.group, &options));
    submit_all(&brood);
    if (node->cancel_after) {
        (void)weir_sleep(node->cancel_after);
        weir_group_cancel(brood.group);
    }
    if (node->variant) {
        join_all(node);
        expect_group_outcome(&brood, join_group(&brood, weir_group_wait));
        (void)join_group(&brood, weir_group_destroy);
    } else {
        expect_group_outcome(&brood, join_group(&brood, weir_group_destroy));
        join_all(node);
    }
    anchor_finish(&brood.anchor);
}
