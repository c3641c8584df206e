/* rules.c: parses the rules, and sorts them. They last until the program exits. */
#include "rules.h"

#include <err.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

enum { EXIT_TROUBLE = 2 };

static const char blanks[] = " \t";
static void *by_target;
static struct array order;

static void *checked(void *memory)
{
    if (!memory)
        errx(EXIT_TROUBLE, "not enough memory");
    return memory;
}

/* The room doubles whenever the count reaches a power of two. */
static void array_add(struct array *array, void *item)
{
    if ((array->count & (array->count - 1)) == 0)
        array->items = (void **)checked(
            reallocarray((void *)array->items, 2 * array->count + 1, sizeof(void *)));
    array->items[array->count++] = item;
}

static int compare_targets(const void *left, const void *right)
{
    return strcmp(((const struct rule *)left)->target, ((const struct rule *)right)->target);
}

static struct rule *rule_named(char *target)
{
    void *found = tfind(&(struct rule){.target = target}, &by_target, compare_targets);
    if (found)
        return *(struct rule **)found;
    struct rule *rule = checked(calloc(1, sizeof *rule));
    rule->target = checked(strdup(target));
    return *(struct rule **)checked(tsearch(rule, &by_target, compare_targets));
}

/* NULL unless the line has one target before its one colon. */
static struct rule *parse_header(char *line)
{
    char *colon = strchr(line, ':'), *rest;
    if (!colon || strpbrk(colon + 1, ":=;"))
        return NULL;
    *colon = '\0';
    char *target = strtok_r(line, blanks, &rest);
    if (!target || strtok_r(NULL, blanks, &rest))
        return NULL;
    struct rule *rule = rule_named(target);
    rule->is_defined = true;
    for (char *need = strtok_r(colon + 1, blanks, &rest); need;
         need = strtok_r(NULL, blanks, &rest))
        array_add(&rule->needs, rule_named(need));
    return rule;
}

/* Returns the first rule, or NULL. */
static struct rule *parse_file(const char *path, FILE *file)
{
    struct rule *first = NULL, *current = NULL;
    char *line = NULL;
    size_t room = 0;
    for (long number = 1; getline(&line, &room, file) >= 0; number++) {
        bool is_command = line[0] == '\t';
        line[strcspn(line, is_command ? "\r\n" : "\r\n#")] = '\0';
        if (line[strspn(line, blanks)] == '\0')
            continue;
        if (is_command && current)
            array_add(&current->commands, checked(strdup(line + 1)));
        else if (is_command || !(current = parse_header(line)))
            errx(EXIT_TROUBLE, "%s:%ld: expected 'TARGET: NEEDS...', or a tab and its command",
                 path, number);
        first = first ? first : current;
    }
    free(line);
    return first;
}

/* A depth-first search that keeps its path in the rules, so that a chain may be of any length. */
static void plan(struct rule *goal)
{
    struct rule root = {.is_defined = true};
    for (struct rule *rule = &root, *next = goal; next || rule != &root;) {
        if (!next) {
            rule->is_planned = true;
            array_add(&order, rule);
            next = rule->needed_by;
            rule->needed_by = NULL;
            rule = next;
        } else if (!next->is_defined) {
            errx(EXIT_TROUBLE, "there is no rule for '%s'", next->target);
        } else if (next->needed_by) {
            errx(EXIT_TROUBLE, "'%s' needs itself, through '%s'", next->target, rule->target);
        } else if (!next->is_planned) {
            next->needed_by = rule;
            rule = next;
        }
        next = rule->needs_planned < rule->needs.count ? rule->needs.items[rule->needs_planned++]
                                                       : NULL;
    }
}

const struct array *rules_plan(const char *path, char **goals)
{
    FILE *file = fopen(path, "re");
    struct rule *first = file ? parse_file(path, file) : NULL;
    if (!file || ferror(file))
        err(EXIT_TROUBLE, "%s", path);
    (void)fclose(file);
    if (!first)
        errx(EXIT_TROUBLE, "%s has no rules", path);
    if (!*goals)
        plan(first);
    for (; *goals; goals++)
        plan(rule_named(*goals));
    return &order;
}
