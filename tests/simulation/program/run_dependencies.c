/* run_dependencies.c: gives sibling tasks their `after` and `uses`, and checks the order. */
#include "program/run.h"

/* ---- The anchor: a task outside the group, and perhaps outside the pool, for others to follow
 * ---- */

static int anchor_main(void *arg)
{
    struct anchor *anchor = arg;
    int status = anchor->node->anchor_outlasts ? weir_semaphore_acquire(anchor->gate, WEIR_FOREVER)
                                               : weir_sleep(anchor->node->anchor_time);
    anchor->has_ended = true;
    return status;
}

static int anchor_spawn(void *arg)
{
    struct anchor *anchor = arg;
    return weir_spawn(world.pools[anchor->node->anchor_pool], anchor_main, anchor, &anchor->task);
}

void anchor_start(struct anchor *anchor, const struct node *node)
{
    *anchor = (struct anchor){.node = node};
    if (!node->has_anchor)
        return;
    EXPECT_SUCCESS(weir_semaphore_create(&anchor->gate, 0));
    EXPECT_SUCCESS(weir_shield(anchor_spawn, anchor));
    count_add(&world.accepted[node->anchor_pool], 1);
}

void anchor_finish(struct anchor *anchor)
{
    if (!anchor->task)
        return;
    weir_semaphore_release(anchor->gate);
    EXPECT_SUCCESS(weir_join(anchor->task));
    weir_semaphore_destroy(anchor->gate);
}

/* ---- Siblings ---- */

void dependencies_fill(struct dependencies *lists, weir_task_spec *spec,
                       const struct anchor *anchor, int position)
{
    const struct node *node = anchor->node;
    const struct submission *how = &node->children[position]->submission;
    spec->after = lists->after;
    spec->uses = lists->uses;
    if (how->follows_anchor)
        lists->after[spec->after_count++] = anchor->task;
    for (int i = 0; i < position; i++) {
        if (how->after >> i & 1 && record_of(node->children[i])->handle)
            lists->after[spec->after_count++] = record_of(node->children[i])->handle;
    }
    /* Each task brings an address of its own as well, so that the table fills and is swept. */
    if (how->reads | how->writes)
        lists->uses[spec->use_count++] = (weir_use){how, true};
    for (int i = 0; i < ADDRESSES; i++) {
        if (how->reads >> i & 1)
            lists->uses[spec->use_count++] = (weir_use){&world.records[i], false};
        if (how->writes >> i & 1)
            lists->uses[spec->use_count++] = (weir_use){&world.records[i], true};
    }
}

static bool depends_on(const struct node *node, int position, int earlier)
{
    const struct submission *late = &node->children[position]->submission;
    const struct submission *early = &node->children[earlier]->submission;
    bool conflicts =
        (late->writes & (early->reads | early->writes)) || (late->reads & early->writes);
    return (conflicts || late->after >> earlier & 1) &&
           record_of(node->children[earlier])->is_accepted;
}

void expect_dependencies_met(const struct anchor *anchor, int position)
{
    const struct node *node = anchor->node, *child = node->children[position];
    EXPECT_AT(child, !child->submission.follows_anchor || anchor->has_ended,
              "a task starts after those in `after`");
    for (int i = 0; i < position; i++) {
        const struct record *earlier = record_of(node->children[i]);
        EXPECT_AT(child, !depends_on(node, position, i) || (earlier->ends && !earlier->result),
                  "a task starts only once those that it depends on have succeeded");
    }
}

bool dependency_may_have_failed(const struct node *node, int position)
{
    /* A cancelled task is skipped at once, so those before it may still be running. */
    for (int i = 0; i < position; i++) {
        if (node->has_dependencies && node->children[i]->is_cancellable)
            return true;
    }
    for (int i = 0; i < position; i++) {
        if (depends_on(node, position, i) && record_of(node->children[i])->result)
            return true;
    }
    return false;
}
