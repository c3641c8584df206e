/* runner.c: runs commands in the order of their dependencies, as make does for phony targets.
 *
 * Each target is a member of one group, `after` those that it needs. The group's limit is -j, its
 * keep_going is -k, and its token is Ctrl-C. */
#include "runner/command.h"
#include "runner/rules.h"

#include <err.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

enum { EXIT_TROUBLE = 2 };

static weir_token *interrupt;
static _Atomic int caught_signal;

static void on_signal(int number)
{
    caught_signal = number;
    weir_token_cancel(interrupt);
}

static int make_target(void *arg)
{
    const struct rule *rule = arg;
    int status = 0;
    for (size_t i = 0; i < rule->commands.count && status == 0; i++)
        status = command_run(rule->commands.items[i]);
    if (status > 0)
        warnx("%s failed with status %d", rule->target, status);
    else if (status < 0)
        warnx("%s: %s", rule->target, status == -ECANCELED ? "stopped" : weir_strerror(status));
    return status;
}

static void skip_target(void *arg)
{
    const struct rule *rule = arg;
    warnx("%s was skipped", rule->target);
}

/* Those that it needs must have been submitted. */
static int submit_target(weir_group *group, struct rule *rule)
{
    weir_task **after = calloc(rule->needs.count + 1, sizeof(weir_task *));
    if (!after)
        return -ENOMEM;
    for (size_t i = 0; i < rule->needs.count; i++)
        after[i] = ((const struct rule *)rule->needs.items[i])->task;
    weir_task_spec spec = {.fn = make_target,
                           .discard = skip_target,
                           .arg = rule,
                           .name = rule->target,
                           .group = group,
                           .after = after,
                           .after_count = (int)rule->needs.count};
    int status = weir_submit(&spec, &rule->task);
    free((void *)after);
    return status;
}

static int make_all(const struct array *order, const weir_group_options *options)
{
    weir_group *group;
    int status = weir_group_create(&group, options);
    if (status != 0)
        errx(EXIT_TROUBLE, "%s", weir_strerror(status));
    size_t submitted = 0;
    while (submitted < order->count &&
           (status = submit_target(group, order->items[submitted])) == 0)
        submitted++;
    if (status != 0 && status != -ECANCELED)
        warnx("%s", weir_strerror(status));
    for (size_t i = submitted; i < order->count; i++)
        skip_target(order->items[i]);
    for (size_t i = 0; i < submitted; i++)
        (void)weir_join(((const struct rule *)order->items[i])->task);
    int outcome = weir_group_destroy(group);
    return outcome != 0 ? outcome : status;
}

static int parse_jobs(const char *text)
{
    char *end;
    long jobs = strtol(text, &end, 10);
    if (*end != '\0' || jobs < 1 || jobs > INT_MAX)
        errx(EXIT_TROUBLE, "-j needs a whole number above 0, not '%s'", text);
    return (int)jobs;
}

int main(int argc, char **argv)
{
    weir_group_options options = {.limit = 1};
    const char *path = "Makefile";
    for (int option; (option = getopt(argc, argv, "f:j:k")) != -1;) {
        if (option == 'f')
            path = optarg;
        else if (option == 'j')
            options.limit = parse_jobs(optarg);
        else if (option == 'k')
            options.keep_going = true;
        else
            errx(EXIT_TROUBLE, "usage: runner [-f FILE] [-j JOBS] [-k] [TARGET...]");
    }
    const struct array *order = rules_plan(path, &argv[optind]);

    int status = weir_token_create(&interrupt);
    if (status != 0)
        errx(EXIT_TROUBLE, "%s", weir_strerror(status));
    options.token = interrupt;
    /* The commands have process groups of their own, so the terminal's signals miss them. */
    struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_RESTART};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    sigaction(SIGHUP, &action, NULL);
    status = make_all(order, &options);
    return caught_signal ? 128 + caught_signal : status != 0 ? EXIT_TROUBLE : 0;
}
