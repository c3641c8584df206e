/* generate.c: draws a program, leaving out whatever could deadlock through no fault of weir's.
 * Each draw is a statement of its own, so that no compiler can change their order. */
#include "program/program.h"
#include "program/random.h"

/* What a node inherits from those above it. */
struct setting {
    int pool, depth;
    bool is_in_pool;           /* a NULL pool means `pool` */
    bool is_nested, is_forked; /* a job that is won back may be forked, yet not nested */
    bool is_cancellable, may_share;
    bool has_own_overdraft; /* no other code of the same spawner runs beside it */
    unsigned tokens;
    const struct node *values[KEYS];
    bool is_doomed; /* it is sure to be cancelled, whatever it does */
    bool holds_permit, is_in_blocking_call, must_not_wait, stays_in_pool;
};

enum { DEEPEST = 6, AMPLE_CAPACITY = 512 };

static struct program *program;
static struct random dice;
/* Each program favours a few kinds, so that rare pairs meet often in some. */
static int weights[KIND_COUNT];
static int budget, longest_scale, sharing_odds;

static int between(int least, int most)
{
    return random_between(&dice, least, most);
}

static bool one_in(int odds)
{
    return random_one_in(&dice, odds);
}

static weir_time some_time(void)
{
    return random_scale(&dice, 8, longest_scale);
}

static bool draw_sharing(void)
{
    return sharing_odds && one_in(sharing_odds);
}

static bool kind_never_waits(enum kind kind)
{
    return kind == COMPUTE || kind == CANCEL_TOKEN || kind == DUMP || kind == WITHIN ||
           kind == SHIELD || kind == RUN || kind == WITH || kind == SEQUENCE || kind == FORK ||
           kind >= LOOP;
}

static bool kind_is_allowed(enum kind kind, const struct setting *setting)
{
    if (setting->must_not_wait && !kind_never_waits(kind))
        return false;
    if (kind >= WITHIN && (budget <= 0 || setting->depth >= DEEPEST))
        return false;
    switch (kind) {
    case AWAIT_CANCEL:
        return setting->is_doomed && !setting->holds_permit;
    case STREAM:
    case SPAWN:
    case GROUP:
    case ACQUIRE_PERMIT:
    case LOCK:
        return !setting->holds_permit;
    case BLOCKING:
        return setting->is_in_pool && !setting->holds_permit && !setting->is_in_blocking_call;
    case FORK:
        return setting->is_in_pool;
    default:
        return true;
    }
}

static enum kind draw_kind(const struct setting *setting)
{
    int sums[KIND_COUNT], total = 0;
    for (enum kind kind = 0; kind < KIND_COUNT; kind++) {
        int boost = kind >= WITHIN && setting->depth < 2 ? 8 : 1;
        sums[kind] = total += kind_is_allowed(kind, setting) ? weights[kind] * boost : 0;
    }
    enum kind kind = 0;
    for (int drawn = between(1, total); sums[kind] < drawn;)
        kind++;
    return kind;
}

static struct node *draw_node(struct setting setting);

static struct node *add_child(struct node *parent, struct setting setting)
{
    struct node *child = draw_node(setting);
    parent->never_waits &= child->never_waits;
    return parent->children[parent->count++] = child;
}

static bool wants_child(const struct node *parent, int wanted)
{
    return parent->count == 0 || (parent->count < wanted && budget > 0);
}

static int draw_child_count(void)
{
    return between(1, one_in(3) ? MOST_CHILDREN : 3);
}

static void draw_pool(struct node *node, struct setting *setting)
{
    if (!setting->stays_in_pool && one_in(3))
        node->pool = between(0, program->pool_count - 1);
    setting->pool = node->pool;
    setting->is_in_pool = true;
}

static void doom(struct setting *setting)
{
    setting->is_cancellable = setting->is_doomed = true;
}

static void draw_token(struct node *node, struct setting *setting)
{
    node->object = one_in(6) ? between(0, TOKENS - 1) : NO_TOKEN;
    if (node->object != NO_TOKEN) {
        setting->tokens |= 1U << node->object;
        doom(setting);
    }
}

static void draw_graph(struct node *node, const struct setting *setting)
{
    node->has_dependencies = one_in(3);
    node->anchor_pool = setting->stays_in_pool ? node->pool : between(0, program->pool_count - 1);
    node->anchor_time = some_time();
    /* The anchor keeps its room while the others are submitted. */
    node->has_anchor =
        node->has_dependencies && program->pools[node->anchor_pool].capacity == AMPLE_CAPACITY;
    node->anchor_outlasts = setting->is_doomed && one_in(2);
}

static void draw_dependencies(const struct node *parent, struct submission *how)
{
    for (int i = 0; i < parent->count; i++) {
        if (parent->children[i]->submission.has_handle && one_in(2))
            how->after |= 1U << i;
    }
    for (int i = 0; parent->kind == GROUP && i < ADDRESSES; i++) {
        how->reads |= (unsigned)one_in(3) << i;
        how->writes |= (unsigned)one_in(4) << i;
    }
    how->follows_anchor = parent->has_anchor && one_in(2);
}

static void draw_task(struct node *parent, struct setting setting, bool is_impatient)
{
    struct submission how = {.delay = some_time()};
    how.priority = one_in(3) ? between(WEIR_LOW, WEIR_HIGH) : WEIR_NORMAL;
    how.copies_arg = one_in(6);
    if (is_impatient || one_in(6)) {
        how.no_wait = one_in(2);
        how.admit_timeout = some_time();
    }
    how.is_by_sibling = parent->kind == GROUP && parent->count > 0 && one_in(parent->limit ? 2 : 5);
    how.has_handle = parent->kind == SPAWN || (!how.is_by_sibling && one_in(4));
    how.is_cancelled = how.has_handle && one_in(4);
    if (parent->has_dependencies && !how.is_by_sibling)
        draw_dependencies(parent, &how);
    if (how.is_cancelled)
        doom(&setting);
    setting.is_nested = true;
    how.shares_thread = draw_sharing();
    setting.may_share = how.shares_thread || parent->share_threads;
    setting.has_own_overdraft = true;
    struct node *child = add_child(parent, setting);
    child->submission = how;
    child->is_task = true;
    child->task_pool = parent->pool;
}

static void draw_spawn(struct node *node, struct setting setting)
{
    draw_pool(node, &setting);
    draw_graph(node, &setting);
    for (int wanted = draw_child_count(); wants_child(node, wanted);)
        draw_task(node, setting, false);
}

/* Returns whether children may fail. */
static bool draw_common_options(struct node *node, struct setting *setting)
{
    draw_pool(node, setting);
    node->limit = one_in(2) ? between(1, 4) : 0;
    node->interval = !setting->must_not_wait && one_in(8) ? some_time() : 0;
    node->time = one_in(6) ? some_time() : 0;
    draw_token(node, setting);
    node->keep_going = one_in(3);
    node->has_callbacks = one_in(2);
    node->callbacks_wait = node->has_callbacks && !setting->must_not_wait && one_in(3);
    node->never_waits &= !node->interval && !node->callbacks_wait;
    if (node->time)
        doom(setting);
    bool may_fail = one_in(3);
    setting->is_cancellable |= may_fail && !node->keep_going;
    return may_fail;
}

static void draw_failures(struct node *node)
{
    for (int i = 0; i < node->count; i++) {
        if (one_in(2))
            node->children[i]->status = node->children[i]->id + 1;
    }
}

static void draw_group(struct node *node, struct setting setting)
{
    bool may_fail = draw_common_options(node, &setting);
    node->backlog = between(WEIR_NONE, 3);
    node->share_threads = draw_sharing();
    node->first_success = one_in(8);
    node->first_to_end = !node->first_success && one_in(8);
    node->cancel_after = one_in(5) ? some_time() : 0;
    setting.is_cancellable |= node->first_success || node->first_to_end || node->cancel_after;
    /* The owner is sure to get as far as cancelling only if none of its spawns waits for ever. */
    bool is_impatient = node->cancel_after && one_in(2);
    setting.is_doomed |= is_impatient;
    draw_graph(node, &setting);
    for (int wanted = draw_child_count(); wants_child(node, wanted);)
        draw_task(node, setting, is_impatient);
    if (may_fail)
        draw_failures(node);
}

static void draw_loop(struct node *node, struct setting setting)
{
    setting.may_share |= node->share_threads = draw_sharing();
    bool may_fail = draw_common_options(node, &setting);
    setting.is_nested = true;
    for (int wanted = draw_child_count(); wants_child(node, wanted);) {
        struct node *child = add_child(node, setting);
        if (one_in(12))
            child->status = one_in(2) ? WEIR_BREAK : WEIR_STOP;
    }
    node->indices = node->count * (one_in(2) ? 1 : between(1, MOST_INDICES / MOST_CHILDREN));
    node->reports_progress = node->has_callbacks && one_in(3);
    node->grain = one_in(4) ? between(1, 3) : 0;
    node->max_grain = one_in(4) ? node->grain + between(0, 3) : 0;
    node->from_front = one_in(5);
    node->is_box = !node->variant && one_in(4);
    if (may_fail)
        draw_failures(node);
}

static void draw_replay(struct node *node, struct setting setting)
{
    bool may_fail = draw_common_options(node, &setting);
    setting.is_nested = true;
    for (int wanted = draw_child_count(); wants_child(node, wanted);)
        add_child(node, setting);
    node->indices = node->count * between(1, 3);
    node->cases = between(1, 1 << 30);
    if (may_fail)
        draw_failures(node);
}

static void draw_algorithm(struct node *node, struct setting setting)
{
    draw_pool(node, &setting);
    bool may_fail = one_in(4);
    setting.is_cancellable |= may_fail;
    setting.is_nested = true;
    if (node->kind == PIPELINE) {
        setting.may_share |= node->share_threads = draw_sharing();
        node->limit = between(0, 4);
        node->backlog = between(0, 4);
        node->stage_count = between(0, MOST_STAGES);
        node->busy_stage = node->stage_count ? between(0, node->stage_count - 1) : 0;
        node->in_order = (unsigned)between(0, (1 << node->stage_count) - 1);
        node->has_callbacks = one_in(2);
        node->callbacks_wait = !setting.must_not_wait && one_in(3);
        node->never_waits &= !node->callbacks_wait;
        draw_token(node, &setting);
    }
    for (int wanted = draw_child_count(); wants_child(node, wanted);)
        add_child(node, setting);
    node->indices = node->count * between(1, 2);
    if (may_fail)
        draw_failures(node);
}

static void draw_team(struct node *node, struct setting setting)
{
    draw_pool(node, &setting);
    bool may_fail = one_in(4);
    node->keep_going = one_in(4);
    node->limit = one_in(2) ? between(1, 6) : 0;
    node->is_exact = node->limit && one_in(2);
    setting.is_cancellable |= may_fail || node->keep_going;
    setting.is_nested = true;
    for (int wanted = draw_child_count(); wants_child(node, wanted);)
        add_child(node, setting);
    node->in_order = (unsigned)between(0, (1 << node->count) - 1);
    node->busy_stage = between(0, node->count - 1);
    if (may_fail)
        draw_failures(node);
}

static void draw_branches(struct node *node, struct setting setting)
{
    bool was_nested = setting.is_nested;
    setting.is_forked |= node->kind == FORK;
    /* The variant of a fork is weir_both. */
    int wanted = node->kind == FORK && node->variant ? 2 : draw_child_count();
    while (wants_child(node, wanted) || node->count < 2) {
        /* An outside thread has left the pool by the time that it wins its first job back. */
        bool is_first_job = !node->variant && node->count == 1;
        setting.is_nested = was_nested || (node->kind == FORK && !is_first_job);
        add_child(node, setting);
    }
}

static void draw_stream(struct node *node, struct setting setting)
{
    draw_pool(node, &setting);
    /* Only an overdraft promises room for tasks that need each other. */
    int overdraft = program->pools[node->pool].overdraft;
    bool has_room = overdraft == AMPLE_CAPACITY || (overdraft > 1 && setting.has_own_overdraft);
    bool has_several = setting.is_nested && has_room && one_in(2);
    node->producers = has_several ? between(1, MOST_STREAM_TASKS) : 1;
    node->consumers = has_several ? between(0, MOST_STREAM_TASKS) : 0;
    node->items = between(1, MOST_STREAM_ITEMS);
    node->capacity = between(0, 2);
    node->selects = one_in(2);
    budget -= 2;
}

static void draw_wrapper(struct node *node, struct setting setting)
{
    if (node->kind == WITHIN) {
        doom(&setting);
    } else if (node->kind == SHIELD) {
        setting.is_cancellable = setting.is_doomed = false;
        setting.tokens = 0;
    } else if (node->kind == BLOCKING) {
        setting.is_in_blocking_call = setting.is_nested = true;
    } else if (node->kind == RUN) {
        draw_pool(node, &setting);
    } else if (node->kind == WITH) {
        node->object = between(0, KEYS - 1);
        setting.values[node->object] = node;
    } else if (node->kind == LOCK) {
        setting.holds_permit = true;
        node->object = one_in(4) ? between(0, MUTEXES - 1) : 0;
    } else {
        setting.holds_permit = true;
        node->object = between(0, SEMAPHORES - 1);
        node->time = one_in(2) ? WEIR_FOREVER : node->time;
    }
    add_child(node, setting);
}

static void draw_details(struct node *node, struct setting setting)
{
    if (node->kind == SPAWN) {
        draw_spawn(node, setting);
    } else if (node->kind == GROUP) {
        draw_group(node, setting);
    } else if (node->kind == LOOP) {
        draw_loop(node, setting);
    } else if (node->kind == GRAPH) {
        draw_replay(node, setting);
    } else if (node->kind == TEAM) {
        draw_team(node, setting);
    } else if (node->kind == STREAM) {
        draw_stream(node, setting);
    } else if (node->kind == SEQUENCE || node->kind == FORK) {
        draw_branches(node, setting);
    } else if (node->kind == PIPELINE || node->kind == REDUCTION) {
        draw_algorithm(node, setting);
    } else if (node->kind >= WITHIN) {
        draw_wrapper(node, setting);
    } else if (node->kind == CANCEL_TOKEN) {
        node->object = between(0, TOKENS - 1);
    } else if (node->kind == SELECT) {
        node->object = between(0, TOKENS - 1);
        node->cases = between(0, 7);
        /* Only the event is sure to come. */
        node->time = node->cases >= 4 && node->variant ? WEIR_FOREVER : node->time;
    } else if (node->kind == AWAIT_EVENT || node->kind == AWAIT_SIGNAL) {
        node->object = between(0, TOKENS - 1);
        node->time = node->variant ? WEIR_FOREVER : node->time;
    }
}

static struct node *draw_node(struct setting setting)
{
    struct node *node = &program->nodes[program->node_count];
    *node = (struct node){.kind = draw_kind(&setting),
                          .id = program->node_count++,
                          .pool = setting.pool,
                          .is_outside = !setting.is_nested && !setting.is_forked,
                          .is_cancellable = setting.is_cancellable,
                          .may_share = setting.may_share,
                          .tokens = setting.tokens};
    for (int key = 0; key < KEYS; key++)
        node->values[key] = setting.values[key];
    node->never_waits = kind_never_waits(node->kind);
    node->time = node->kind != SLEEP && one_in(6) ? 0 : some_time();
    node->variant = one_in(2);
    budget--;
    setting.depth++;
    setting.has_own_overdraft &= node->kind < FORK;
    setting.must_not_wait |= node->never_waits && one_in(6);
    draw_details(node, setting);
    node->last_id = program->node_count - 1;
    return node;
}

static void draw_meeting(struct round *round)
{
    const weir_pool_options *pool = &program->pools[0];
    round->rests = one_in(4);
    round->meeting = one_in(2) ? NO_MEETING : between(MEETING_OF_TASKS, MEETING_IN_THEFT);
    int most = pool->workers;
    if (round->meeting == MEETING_OF_TASKS && (int)pool->capacity < most)
        most = (int)pool->capacity;
    round->attendance = one_in(2) ? most : between(1, most);
    /* A meeting delays the tasks suspended on its workers, so it must not need their room. */
    round->meets_early = pool->capacity == AMPLE_CAPACITY && !one_in(4);
    round->meets_in_task = one_in(2);
    round->meeting_delay = some_time();
}

static void draw_round(struct round *round, bool is_last, int size)
{
    *round = (struct round){.clients = between(1, MOST_CLIENTS)};
    round->destroys_pool = is_last && one_in(3);
    for (int i = 0; i < round->clients; i++) {
        budget = size / round->clients;
        struct setting setting = {.stays_in_pool = round->destroys_pool};
        setting.is_in_pool = round->destroys_pool || one_in(2);
        round->roots[i] = draw_node(setting);
        round->enters_pool[i] = setting.is_in_pool;
        round->is_niced[i] = one_in(4);
    }
    for (int i = 0; i < TOKENS; i++)
        round->token_delays[i] = 2 * some_time();
    for (int i = 0; i < SEMAPHORES; i++)
        round->permits[i] = i + 1;
    round->channel_capacity = between(0, 2);
    if (!round->destroys_pool)
        draw_meeting(round);
}

static weir_pool_options draw_pool_options(bool is_first)
{
    weir_pool_options options = {.stack_size = 128 << 10};
    int rarity = is_first ? between(1, 200) : 200;
    static const int spare_threads[] = {WEIR_NONE, WEIR_NONE, 1, 2, 4, 12, WEIR_UNBOUNDED};
    options.spare_threads = one_in(2) ? 0 : spare_threads[between(0, 6)];
    options.workers = rarity == 1    ? 64
                      : rarity <= 3  ? between(17, 63)
                      : rarity <= 24 ? between(5, 16)
                                     : between(1, 4);
    options.capacity = one_in(3) ? AMPLE_CAPACITY : (size_t)between(1, 4);
    options.overdraft = one_in(4) ? AMPLE_CAPACITY : between(1, 3);
    options.blocking_threads = between(1, 3);
    return options;
}

static void draw_timeliness(struct timeliness *plan)
{
    plan->promise = one_in(4) ? between(ENDED_WAIT_RUNS, FREE_WORKERS_JOIN) : NO_PROMISE;
    plan->workers = one_in(8) ? 8 : between(1, 3);
    plan->waiters = between(1, 5);
    plan->as_loop = one_in(2);
    plan->delay = random_scale(&dice, 8, 23);
}

static void draw_bounds(struct bounds *plan)
{
    plan->bound = one_in(10) ? between(CAPACITY_VALVE, JOIN_IS_CALL) : NO_BOUND;
    plan->workers = between(1, 3);
    plan->overdraft = between(1, 3);
    plan->size = between(1, 4);
    plan->delay = random_scale(&dice, 8, 23);
}

void program_generate(struct program *made, uint64_t seed)
{
    program = made;
    dice = (struct random){seed};
    for (enum kind kind = 0; kind < KIND_COUNT; kind++)
        weights[kind] =
            one_in(3) ? 0 : (int)random_scale(&dice, 0, 2) * (kind >= FORK && kind <= LOOP ? 3 : 1);
    weights[COMPUTE]++;
    weights[DUMP] = one_in(4);
    weights[between(FORK, PIPELINE)] += 4;
    longest_scale = between(12, 20);
    sharing_odds = one_in(2) ? 0 : between(1, 4);

    program->node_count = 0;
    program->pool_count = one_in(5) ? MOST_POOLS : 1;
    for (int i = 0; i < program->pool_count; i++) {
        program->pools[i] = draw_pool_options(i == 0);
        program->has_hooks[i] = one_in(program->pools[i].spare_threads ? 2 : 12);
    }
    program->round_count = one_in(2) ? 1 : between(1, MOST_ROUNDS);
    int size = between(6, 60) / program->round_count;
    for (int i = 0; i < program->round_count; i++)
        draw_round(&program->rounds[i], i == program->round_count - 1, size);
    program->parting = between(NO_PARTING, PARTING_LIMITED_MEMBER);
    program->parts_as_stranger = one_in(4);
    draw_timeliness(&program->timeliness);
    draw_bounds(&program->bounds);
}
