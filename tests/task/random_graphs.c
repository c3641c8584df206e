/* random_graphs.c: whatever the graph and the bounds, the outcome is that of running it in turn.
 * The cells are plain memory, so TSan also checks that the order is one that C recognises. */
#include "fixtures.h"

#include <string.h>

enum { MOST_STEPS = 400, MOST_CELLS = 200, MOST_USES = 5, MOST_AFTER = 2 };
enum { GRAPHS = TEST_SCALE(150, 25) };

typedef struct {
    uint64_t cells[MOST_CELLS];
    uint64_t digests[MOST_STEPS]; /* of all that each step saw; 0 if it did not run */
    int discards[MOST_STEPS];
} memory;

typedef struct {
    int number, use_count, after_count;
    int cells[MOST_USES], after[MOST_AFTER];
    bool writes[MOST_USES], fails, yields, has_handle;
    memory *data;
} step;

typedef struct {
    uint64_t random;
    int step_count;
    step steps[MOST_STEPS];
    weir_group_options options;
    memory serial, parallel;
    int statuses[MOST_STEPS];
} graph;

static int draw_below(graph *self, int bound)
{
    self->random = self->random * 6364136223846793005U + 1442695040888963407U;
    return (int)((self->random >> 33) % (uint64_t)bound);
}

static void draw_step(graph *self, int number, int cells, int failure_odds)
{
    step *next = &self->steps[number];
    *next = (step){.number = number, .use_count = draw_below(self, MOST_USES + 1)};
    for (int i = 0; i < next->use_count; i++) {
        next->cells[i] = draw_below(self, cells);
        next->writes[i] = draw_below(self, 3) == 0;
    }
    for (int i = 0; number > 0 && i < MOST_AFTER && draw_below(self, 4) == 0; i++) {
        next->after[next->after_count++] = draw_below(self, number);
        self->steps[next->after[i]].has_handle = true;
    }
    next->fails = draw_below(self, failure_odds) == 0;
    next->yields = draw_below(self, 8) == 0;
}

static void draw_graph(graph *self, uint64_t seed)
{
    static const int backlogs[] = {WEIR_NONE, 0, 1, 5};
    memset(self, 0, sizeof *self);
    self->random = seed;
    self->step_count = 1 + draw_below(self, MOST_STEPS);
    int cells = 1 + draw_below(self, draw_below(self, 2) ? MOST_CELLS : 6);
    int failure_odds = draw_below(self, 2) ? INT_MAX : 60;
    for (int number = 0; number < self->step_count; number++)
        draw_step(self, number, cells, failure_odds);
    self->options.keep_going = true;
    self->options.limit = draw_below(self, 2) ? draw_below(self, 4) : 0;
    self->options.backlog = backlogs[draw_below(self, LENGTH_OF(backlogs))];
}

static int run_step(void *arg)
{
    const step *self = arg;
    uint64_t digest = (uint64_t)self->number;
    for (int i = 0; i < self->use_count; i++)
        digest = digest * 1000003 + self->data->cells[self->cells[i]];
    for (int i = 0; i < self->after_count; i++)
        digest = digest * 1000003 + self->data->digests[self->after[i]];
    if (self->yields)
        CHECK_EQ(weir_yield(), 0);
    for (int i = 0; i < self->use_count; i++) {
        if (self->writes[i])
            self->data->cells[self->cells[i]] = digest + (uint64_t)i;
    }
    self->data->digests[self->number] = 2 * digest + 1;
    return self->fails ? FAILURE : 0;
}

static void discard_step(void *arg)
{
    const step *self = arg;
    self->data->discards[self->number]++;
}

/* Straight from the definition, with no table. */
static bool depends_on(const step *late, const step *early)
{
    bool depends = false;
    for (int i = 0; i < late->after_count; i++)
        depends |= late->after[i] == early->number;
    for (int i = 0; i < late->use_count; i++) {
        for (int j = 0; j < early->use_count; j++)
            depends |= late->cells[i] == early->cells[j] && (late->writes[i] || early->writes[j]);
    }
    return depends;
}

static int run_in_turn(graph *self)
{
    int outcome = 0;
    for (int number = 0; number < self->step_count; number++) {
        step next = self->steps[number];
        next.data = &self->serial;
        next.yields = false;
        bool is_skipped = false;
        for (int earlier = 0; earlier < number; earlier++)
            is_skipped |= self->statuses[earlier] && depends_on(&next, &self->steps[earlier]);
        if (is_skipped)
            discard_step(&next);
        self->statuses[number] = is_skipped ? -ECANCELED : run_step(&next);
        outcome = outcome ? outcome : self->statuses[number];
    }
    return outcome;
}

static void submit_step(graph *self, weir_group *group, int number, weir_task **handles)
{
    step next = self->steps[number];
    next.data = &self->parallel;
    weir_use uses[MOST_USES];
    weir_task *after[MOST_AFTER];
    for (int i = 0; i < next.use_count; i++)
        uses[i] = (weir_use){&self->parallel.cells[next.cells[i]], next.writes[i]};
    for (int i = 0; i < next.after_count; i++)
        after[i] = handles[next.after[i]];
    weir_task_spec spec = {.fn = run_step,
                           .discard = discard_step,
                           .arg = &next,
                           .arg_size = sizeof next,
                           .group = group,
                           .priority = (weir_priority)(draw_below(self, 3) - 1),
                           .after = after,
                           .after_count = next.after_count,
                           .uses = uses,
                           .use_count = next.use_count};
    CHECK_EQ(weir_submit(&spec, next.has_handle ? &handles[number] : NULL), 0);
}

static int run_in_parallel(void *arg)
{
    graph *self = arg;
    weir_task *handles[MOST_STEPS] = {0};
    weir_group *group = make_group(self->options);
    for (int number = 0; number < self->step_count; number++)
        submit_step(self, group, number, handles);
    for (int number = 0; number < self->step_count; number++) {
        if (handles[number])
            CHECK_EQ(weir_join(handles[number]), self->statuses[number]);
    }
    return weir_group_destroy(group);
}

POOL_TEST(random_graphs, give_the_outcome_of_their_serial_order)
{
    static graph self;
    weir_pool *pools[] = {make_pool(workers),
                          make_pool_with((weir_pool_options){.workers = workers, .capacity = 7})};
    for (uint64_t seed = 1; seed <= GRAPHS; seed++) {
        draw_graph(&self, seed);
        int outcome = run_in_turn(&self);
        weir_pool *pool = pools[seed % 2];
        CHECK_EQ((seed / 2 % 2 ? run_as_task : weir_run)(pool, run_in_parallel, &self), outcome);
        bool is_same = memcmp(&self.serial, &self.parallel, sizeof self.serial) == 0;
        if (!is_same)
            (void)fprintf(stderr, "the graph of seed %d differs\n", (int)seed);
        CHECK(is_same);
    }
    destroy_pool(pools[0]);
    destroy_pool(pools[1]);
}

/* ---- Several submitters: there is no one order, but writers still exclude each other ---- */

enum { SUBMITTERS = 3, TRANSFERS = TEST_SCALE(3000, 300), ACCOUNTS = 100 };

static int accounts[ACCOUNTS];

static int add_to_both(void *arg)
{
    int *const *pair = arg;
    ++*pair[0];
    ++*pair[1];
    return 0;
}

static int submit_transfers(void *group)
{
    for (int i = 0; i < TRANSFERS; i++) {
        int *pair[] = {&accounts[i % ACCOUNTS], &accounts[i * 7 % ACCOUNTS]};
        weir_use uses[] = {{pair[0], true}, {pair[1], true}};
        submit_member((weir_task_spec){.fn = add_to_both,
                                       .arg = (void *)pair,
                                       .arg_size = sizeof pair,
                                       .group = group,
                                       .uses = uses,
                                       .use_count = 2});
        if (i % 500 == 0)
            CHECK_EQ(weir_group_wait(group), 0);
    }
    return 0;
}

POOL_TEST(random_graphs, may_come_from_several_threads_that_also_wait)
{
    weir_pool *pool = make_pool(workers);
    for (int limit = 0; limit <= 2; limit += 2) {
        weir_group *group =
            make_group((weir_group_options){.pool = pool, .limit = limit, .backlog = 1});
        outside_thread threads[SUBMITTERS];
        for (int i = 0; i < SUBMITTERS; i++)
            start_thread(&threads[i], submit_transfers, group);
        for (int i = 0; i < SUBMITTERS; i++)
            CHECK_EQ(join_thread(&threads[i]), 0);
        CHECK_EQ(weir_group_destroy(group), 0);
    }
    for (int i = 0; i < ACCOUNTS; i++)
        CHECK_EQ(accounts[i], 2 * 2 * SUBMITTERS * TRANSFERS / ACCOUNTS);
    destroy_pool(pool);
}
