/* rules.c: parses the rules, and sorts them. They last until the program exits. */
#include "rules.h"

#include <err.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

enum { EXIT_TROUBLE = 2 };

static const char blanks[] = " \t";
static const char expected[] = "expected 'TARGET: NEEDS...', or a tab and its command";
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

struct parser {
    const char *path;
    long line;
    struct rule *first, *current;
    bool is_overriding; /* an earlier header of the current rule had commands */
};

/* What make would read in another way is refused, and never guessed at. */
static void require(const struct parser *parser, bool holds, const char *otherwise)
{
    if (!holds)
        errx(EXIT_TROUBLE, "%s:%ld: %s", parser->path, parser->line, otherwise);
}

static struct rule *parse_name(const struct parser *parser, char *name)
{
    require(parser, !strpbrk(name, "$%*?[\\(|&") && *name != '~',
            "variables, patterns and escapes are not supported");
    require(parser, *name != '.', "no name but .PHONY may start with a dot");
    return rule_named(name);
}

static void parse_header(struct parser *parser, char *line)
{
    char *colon = strchr(line, ':'), *rest;
    require(parser, colon && colon == strrchr(line, ':') && !strpbrk(line, "=;"), expected);
    *colon = '\0';
    char *target = strtok_r(line, blanks, &rest);
    require(parser, target && !strtok_r(NULL, blanks, &rest), expected);

    /* Every target is phony here, so .PHONY only makes its names known. */
    struct rule *rule = strcmp(target, ".PHONY") == 0 ? NULL : parse_name(parser, target);
    for (char *name = strtok_r(colon + 1, blanks, &rest); name;
         name = strtok_r(NULL, blanks, &rest)) {
        if (rule)
            array_add(&rule->needs, parse_name(parser, name));
        else
            parse_name(parser, name)->is_defined = true;
    }
    if (rule)
        rule->is_defined = true;
    parser->current = rule;
    parser->first = parser->first ? parser->first : rule;
    parser->is_overriding = rule && rule->commands.count > 0;
}

/* Returns the command with make's $@ and $$ replaced. */
static char *expand(const struct parser *parser, const char *text)
{
    char *command = NULL;
    size_t size;
    FILE *out = checked(open_memstream(&command, &size));
    for (const char *sign; (sign = strchr(text, '$')); text = sign + 2) {
        require(parser, sign[1] == '@' || sign[1] == '$',
                "the only variable is $@; write $$ for the shell's $");
        (void)fprintf(out, "%.*s%s", (int)(sign - text), text,
                      sign[1] == '@' ? parser->current->target : "$");
    }
    (void)fputs(text, out);
    return checked(fclose(out) == 0 ? command : NULL);
}

static void parse_command(const struct parser *parser, const char *text)
{
    require(parser, parser->current, expected);
    require(parser, !parser->is_overriding, "this target already has commands");
    text += strspn(text, " \t@+"); /* no command is echoed, and every one is run */
    require(parser, *text != '-', "a command's failure cannot be ignored with '-'; add '|| true'");
    array_add(&parser->current->commands, expand(parser, text));
}

static void parse_line(struct parser *parser, char *line, size_t length)
{
    static const char byte_order_mark[] = "\xEF\xBB\xBF";
    require(parser, strlen(line) == length,
            "there is a NUL byte; if the file is UTF-16, save it as UTF-8");
    while (length > 0 && strchr("\r\n", line[length - 1]))
        line[--length] = '\0';
    require(parser, !strchr(line, '\r'), "lines must end in LF or CRLF, and not in CR alone");
    require(parser, length == 0 || line[length - 1] != '\\',
            "a line cannot be continued with '\\'");
    if (strncmp(line, byte_order_mark, strlen(byte_order_mark)) == 0)
        line += strlen(byte_order_mark);
    if (line[0] != '\t')
        line[strcspn(line, "#")] = '\0';
    if (line[strspn(line, blanks)] == '\0')
        return;
    if (line[0] == '\t')
        parse_command(parser, line);
    else
        parse_header(parser, line);
}

/* Returns the first rule, or NULL. */
static struct rule *parse_file(const char *path, FILE *file)
{
    struct parser parser = {.path = path, .line = 1};
    char *line = NULL;
    size_t room = 0;
    for (ssize_t length; (length = getline(&line, &room, file)) >= 0; parser.line++)
        parse_line(&parser, line, (size_t)length);
    free(line);
    return parser.first;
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
