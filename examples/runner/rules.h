/* rules.h: reads the plain part of a makefile: `TARGET: NEEDS...`, commands after a tab, comments.
 */
#ifndef RUNNER_RULES_H
#define RUNNER_RULES_H

#include <weir.h>

struct array {
    void **items;
    size_t count;
};

struct rule {
    char *target;
    struct array needs;    /* of rules */
    struct array commands; /* of strings */
    weir_task *task;

    bool is_defined, is_planned;
    struct rule *needed_by; /* set while its needs are being planned */
    size_t needs_planned;
};

/* Returns the rules that the goals need, each after those that it needs itself. With no goals
 * before the NULL, the first target is the goal. Exits with a message if anything is wrong. */
const struct array *rules_plan(const char *path, char **goals);

#endif
