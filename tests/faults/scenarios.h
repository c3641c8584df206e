/* scenarios.h: uses of weir that hold whether or not the system grants what weir asks for.
 * Each checks that a call either did all of its work, or gave an error and lost nothing. */
#ifndef TESTS_FAULTS_SCENARIOS_H
#define TESTS_FAULTS_SCENARIOS_H

#include <weir.h>

/* True for 0. Any other status must be one that a shortage gives, and is counted. */
bool granted(int status);
int count_denials(void);

/* These work in the caller's pool, and return 0. */
weir_fn use_tasks, use_a_limited_group, use_dependencies, use_inside_spawns, use_nested_spawns,
    use_a_channel, use_cancellation, use_descriptors, use_blocking_calls, use_forks, use_loops,
    use_reductions, use_sorts, use_a_pipeline, use_a_dump;
weir_fn use_a_select, use_locks, use_values, use_stages, use_a_team;
weir_fn use_a_graph, use_scratch, use_an_exact_team;
weir_fn use_each_in_turn;

/* Runs a scenario on the calling thread, and then as a task. */
void play_scenario(weir_pool *pool, weir_fn *scenario);
/* The same, in a pool of its own. */
void play_in_new_pool(int workers, weir_fn *scenario);

#endif
