/* run_team.c: a team whose members take the children in turn, with barriers between some. */
#include "program/run.h"

struct team_run {
    const struct node *node;
    atomic_int size, arrived, ended, has_deserter;
};

static int pass_barrier(struct team_run *team, int position)
{
    const struct node *node = team->node;
    int status = weir_team_barrier();
    for (int i = 0; status == 0 && i <= position; i++)
        expect_ran_once(node->children[i]);
    EXPECT_AT(node, status == 0 || status == -ECANCELED, "a barrier has one way to fail");
    EXPECT_AT(node, status == 0 || node->is_cancellable || count_add(&team->has_deserter, 0),
              "a barrier fails only for a cause");
    return status;
}

static int take_part(struct team_run *team, int rank, int size)
{
    const struct node *node = team->node;
    for (int i = 0; i < node->count; i++) {
        int status = i % size == rank ? run_node(node->children[i]) : 0;
        if (status || (node->keep_going && rank == size - 1 && i == node->busy_stage)) {
            count_add(&team->has_deserter, 1);
            return status;
        }
        if ((node->in_order >> i & 1) && (status = pass_barrier(team, i)))
            return status;
    }
    return 0;
}

static int run_member(int rank, int size, void *arg)
{
    struct team_run *team = arg;
    const struct node *node = team->node;
    int workers = node->is_exact ? size : world.program->pools[node->pool].workers;
    EXPECT_AT(node, !node->is_exact || size == node->limit, "an exact team has its size");
    EXPECT_AT(node, rank < size && size <= workers && (!node->limit || size <= node->limit),
              "a team keeps within its bounds");
    int earlier = atomic_exchange_explicit(&team->size, size, memory_order_relaxed);
    EXPECT_AT(node, earlier == 0 || earlier == size, "all members are told one size");
    host_raise(&team->arrived);
    if (node->variant)
        host_await(&team->arrived, size);
    int status = take_part(team, rank, size);
    count_add(&team->ended, 1);
    return status;
}

void run_team(const struct node *node)
{
    struct team_run team = {.node = node};
    int status = (node->is_exact ? weir_team_exactly : weir_team)(world.pools[node->pool],
                                                                  node->limit, run_member, &team);
    if (node->is_exact && status == -EAGAIN) {
        EXPECT_AT(node, team.arrived == 0, "a team that is refused starts no member");
        return;
    }
    EXPECT_AT(node, team.ended == team.size && team.arrived == team.size, "every member has run");
    bool is_a_childs = false, has_failure = false;
    for (int i = 0; i < node->count; i++) {
        const struct record *record = record_of(node->children[i]);
        is_a_childs |= record->ends && record->result == status;
        has_failure |= record->ends && record->result;
    }
    EXPECT_AT(node, status || !has_failure, "no failure is lost");
    EXPECT_AT(node, !status || is_a_childs || status == -ECANCELED, "the status is a member's");
    if (!node->is_cancellable && !node->keep_going)
        EXPECT_AT(node, !status || (is_a_childs && status != -ECANCELED), "the first failure wins");
}
