/* run_graph.c: a graph with random edges, of which evenly spaced nodes run the children. Runs with
 * idle nodes come before and after, so the real one meets any plan, and must leave the graph whole.
 * Each node holds a slot of scratch. */
#include "program/random.h"
#include "program/run.h"

enum { MOST_GRAPH_NODES = 3 * MOST_CHILDREN };

struct replay {
    const struct node *node;
    weir_graph *graph;
    weir_scratch *scratch;
    void **callers_local;
    bool is_real;
    atomic_int running;
    int slot_uses;
    struct part {
        struct replay *replay;
        uint32_t needs; /* a bit for each earlier node */
        unsigned reads, writes;
        weir_time cost;
        bool on_caller;
        int starts, total_starts, status;
        bool has_ended;
    } parts[MOST_GRAPH_NODES];
};

struct slot {
    const struct part *holder;
    int uses;
};

static bool part_has_succeeded(const struct part *part)
{
    return part->has_ended && part->status == 0;
}

static bool part_may_start(const struct part *part)
{
    bool may = true;
    for (int i = 0; i < MOST_GRAPH_NODES; i++)
        may &= !(part->needs >> i & 1) || part_has_succeeded(&part->replay->parts[i]);
    return may;
}

static int run_part(void *arg)
{
    struct part *part = arg;
    struct replay *replay = part->replay;
    const struct node *node = replay->node;
    int running = count_add(&replay->running, 1);
    EXPECT_AT(node, !node->limit || running <= node->limit, "a graph holds its limit");
    EXPECT_AT(node, part->starts++ == 0, "no node runs twice");
    EXPECT_AT(node, part_may_start(part), "a node starts once its predecessors have succeeded");
    EXPECT_AT(node, !part->on_caller || host_local() == replay->callers_local, "on_caller holds");
    void *taken = NULL;
    EXPECT_SUCCESS(weir_scratch_take(replay->scratch, &taken));
    struct slot *slot = taken;
    *slot = (struct slot){part, slot->uses + 1};
    if (part->cost)
        host_compute(part->cost);
    part->status = replay->is_real ? run_child_at(node, part - replay->parts) : 0;
    EXPECT_AT(node, slot->holder == part, "a slot has one holder");
    weir_scratch_give(replay->scratch, slot);
    part->total_starts++;
    part->has_ended = true;
    count_add(&replay->running, -1);
    return part->status;
}

/* The graph is then two fans, whose nodes have one successor each, and so report to it together. */
static bool part_leads_to_hub(const struct replay *replay, int part, int hub)
{
    int first_hub = replay->node->indices - 2;
    return part < first_hub && hub == first_hub + (2 * part >= first_hub);
}

static void add_part(struct replay *replay, int number, struct random *dice, int odds)
{
    struct part *part = &replay->parts[number];
    int after[MOST_GRAPH_NODES];
    weir_use uses[2 * ADDRESSES];
    weir_node_spec spec = {
        .fn = run_part, .arg = part, .name = "part", .after = after, .uses = uses};
    *part = (struct part){.replay = replay, .on_caller = random_one_in(dice, 6)};
    part->cost = random_one_in(dice, 2) && odds % 4 ? random_scale(dice, 8, 15) : 0;
    bool is_fans = odds % 3 == 0;
    for (int i = 0; !is_fans && i < 2 * ADDRESSES; i++) {
        if (!random_one_in(dice, 4 * odds))
            continue;
        uses[spec.use_count++] = (weir_use){&replay->parts[i / 2], i % 2};
        *(i % 2 ? &part->writes : &part->reads) |= 1U << i / 2;
    }
    for (int i = 0; i < number; i++) {
        const struct part *earlier = &replay->parts[i];
        bool is_named = is_fans
                            ? part_leads_to_hub(replay, i, number)
                            : random_one_in(dice, number == replay->node->indices - 1 ? 2 : odds);
        if (is_named)
            after[spec.after_count++] = i;
        if (is_named || (earlier->writes & (part->reads | part->writes)) ||
            (earlier->reads & part->writes))
            part->needs |= 1U << i;
    }
    spec.on_caller = part->on_caller;
    EXPECT_AT(replay->node, weir_graph_add(replay->graph, &spec) == number, "nodes count from 0");
}

static void expect_outcome_of_run(const struct replay *replay, int status, weir_time since)
{
    const struct node *node = replay->node;
    bool has_failure = false, is_a_failure = false, is_cut_short = false;
    for (const struct part *part = replay->parts; part < replay->parts + node->indices; part++) {
        EXPECT_AT(node, part->starts == part->has_ended, "a run outlasts its nodes");
        has_failure |= part->status > 0;
        is_a_failure |= part->status > 0 && part->status == status;
        is_cut_short |= part->status == -ECANCELED || (!part->starts && part_may_start(part));
    }
    bool is_late = node->time && weir_now() - since >= node->time;
    bool is_cancelled = token_of(node) || weir_cancelled();
    EXPECT_AT(node, !is_cut_short || is_late || is_cancelled || (has_failure && !node->keep_going),
              "a node is left out only for a cause");
    if (has_failure)
        EXPECT_AT(node, is_a_failure, "a run gives a node's failure");
    else if (is_cut_short)
        EXPECT_AT(node, status == -ETIMEDOUT ? is_late : status == -ECANCELED && is_cancelled,
                  "a run says that it was cut short");
    else
        EXPECT_AT(node, status == 0, "a whole run succeeds");
}

static int run_replay(void *arg)
{
    struct replay *replay = arg;
    const struct node *node = replay->node;
    for (struct part *part = replay->parts; part < replay->parts + node->indices; part++)
        part->starts = part->status = part->has_ended = 0;
    weir_graph_options options = {world.pools[node->pool], node->limit, node->keep_going,
                                  replay->is_real ? node->time : 0,
                                  .token = replay->is_real ? token_of(node) : NULL};
    weir_time since = weir_now();
    int status = weir_graph_run(replay->graph, &options);
    expect_outcome_of_run(replay, status, since);
    return status;
}

static void finish_slot(void *slot, void *replay)
{
    ((struct replay *)replay)->slot_uses += ((struct slot *)slot)->uses;
}

void run_graph(const struct node *node)
{
    struct replay replay = {.node = node, .callers_local = host_local()};
    struct random dice = {(uint64_t)node->cases};
    weir_scratch_spec spec = {sizeof(struct slot), NULL, finish_slot, .arg = &replay};
    EXPECT_SUCCESS(weir_scratch_create(&replay.scratch, &spec));
    EXPECT_SUCCESS(weir_graph_create(&replay.graph));
    for (int number = 0, odds = (int)random_scale(&dice, 0, 5); number < node->indices; number++)
        add_part(&replay, number, &dice, odds);
    for (int before = random_between(&dice, 0, 2), run = 0; run <= before + node->variant; run++) {
        replay.is_real = run == before;
        if (replay.is_real)
            (void)run_replay(&replay);
        else
            EXPECT_SUCCESS(weir_shield(run_replay, &replay));
    }
    weir_graph_destroy(replay.graph);
    weir_scratch_destroy(replay.scratch);
    for (int number = 0; number < node->indices; number++)
        replay.slot_uses -= replay.parts[number].total_starts;
    EXPECT_AT(node, replay.slot_uses == 0, "each slot is finished once");
}

struct guest {
    weir_fn *attend;
    void *arg; /* NULL in a rehearsal */
};

static int attend_as_node(void *arg)
{
    const struct guest *guest = arg;
    return guest->arg ? guest->attend(guest->arg) : 0;
}

static int delay_meeting(void *duration)
{
    host_compute(*(weir_time *)duration);
    return 0;
}

int meet_as_nodes(const struct round *round, weir_fn *attend, void *arg)
{
    enum { LEADERS = 3 };
    struct random dice = {(uint64_t)round->meeting_delay};
    struct guest guest = {attend, NULL};
    weir_graph *graph;
    EXPECT_SUCCESS(weir_graph_create(&graph));
    /* The leaders end at different times, so the meeting finds lanes at any stage of leaving. */
    for (int number = 0; number < LEADERS + round->attendance; number++) {
        weir_time delay = random_scale(&dice, 8, 16);
        weir_node_spec leader = {.fn = delay_meeting, .arg = &delay, .arg_size = sizeof delay};
        weir_node_spec member = {attend_as_node, &guest, .after = (int[]){0, 1, 2},
                                 .after_count = LEADERS};
        EXPECT(weir_graph_add(graph, number < LEADERS ? &leader : &member) == number,
               "a node is refused");
    }
    for (int rehearsals = random_between(&dice, 0, 2); rehearsals > 0; rehearsals--)
        EXPECT_SUCCESS(weir_graph_run(graph, NULL));
    guest.arg = arg;
    int status = weir_graph_run(graph, NULL);
    weir_graph_destroy(graph);
    return status;
}
