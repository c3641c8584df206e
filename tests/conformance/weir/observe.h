/* observe.h: what scenarios share: a pool, a token, a log of bodies, and the words in which they
 * report. Each scenario has a process of its own, so its state can be static. It has a twin of
 * the same name in ../dotnet, and only prints: tools/conformance does the judging. */
#ifndef CONFORMANCE_OBSERVE_H
#define CONFORMANCE_OBSERVE_H

#include "fixtures.h"

#define SCENARIO(name)                                                                             \
    static void scenario_##name(void);                                                             \
    __attribute__((constructor)) static void register_##name(void)                                 \
    {                                                                                              \
        register_scenario(#name, scenario_##name);                                                 \
    }                                                                                              \
    static void scenario_##name(void)

void register_scenario(const char *name, void (*run)(void));
const char *argument(int position);
int64_t number_argument(int position);

enum { FAILURE_STATUS = 7 };

/* Orders nothing: it gives a loop that is wrong the time to show it. */
#define LINGER WEIR_MS(20)
/* How long to wait for something that one side never does. */
#define PATIENCE WEIR_SECONDS(1)

#define HOLD_UNTIL(condition)                                                                      \
    while (!(condition))                                                                           \
    hold_briefly()

#define HOLD_AT_MOST(duration, condition)                                                          \
    for (weir_time give_up = weir_now() + (duration); !(condition) && weir_now() < give_up;)       \
    hold_briefly()

extern weir_pool *pool;
extern weir_token *token;

void use_two_workers(void);
bool on_caller(void);
void meet(counter *arrived, int parties);
/* Takes the named action, and gives the status that its body should return. */
int act(const char *action);
weir_for_options limited(int limit);

/* Bodies as they start and end, and the most in progress at once. */
extern counter bodies_started, bodies_ended;
extern gauge bodies;
void enter(int64_t index);
void leave(void);
/* Waits until that many have been in progress, and lingers in case more would start. */
void leave_after_peak(int peak);

/* An on_failure for a loop, and one for a group. */
extern counter failures_reported;
void report_index_failure(int64_t index, int status, void *arg);
void report_member_failure(void *member_arg, int status, void *arg);

void note(const char *key, int64_t value);
void note_flag(const char *key, bool value);
void note_list(const char *key, const counter *values, int count);
void note_order(void);
void note_reported(void);
/* The two indices that started at this position and the next, the lower first. */
void note_pair(const char *key, int position);
void note_outcome(const char *key, int status, const weir_for_result *result);

typedef int index_body(int64_t index, void *arg);
/* Runs a loop and notes how it ended. */
void note_loop(int64_t begin, int64_t end, index_body *body, weir_for_options options);
/* The same with one member of a group for each index. */
void note_group(int count, index_body *body, weir_group_options options);

/* locals.c: thread-local state that counts its making and finishing. */
extern counter inits;
weir_for_options with_locals(int limit);

/* exits.c: index 0 takes the action; index 5 goes on once the loop has seen it. */
void interrupt(const char *action, weir_fn *afterwards);

#endif
