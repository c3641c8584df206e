/* arguments.c: reads weir-info's command line. */
#include "info.h"

#include "hardware/text.h"

#include <getopt.h>
#include <stdlib.h>
#include <string.h>

void print_help(void)
{
    printf("Usage: weir-info [OPTION]...\n"
           "Shows how many workers a weir pool gets, why, and where each one runs.\n"
           "\n"
           "  --json            print JSON instead of text\n"
           "  --workers N       plan for N workers, from 1 to %d, or auto (default: WEIR_WORKERS)\n"
           "  --pin MODE        auto, cores, on or off (default: WEIR_PIN)\n"
           "  --cpus LIST       plan for this affinity mask, such as 0-3,8\n"
           "  --quota CPUS      plan for this CPU quota, such as 1.5, or none\n"
           "  --synthetic TEXT  preview a machine described in hwloc's synthetic form\n"
           "  --xml FILE        preview a machine saved by `lstopo FILE.xml`; - is standard input\n"
           "  --help            show this help\n"
           "  --version         show the version\n"
           "\n"
           "A previewed machine has all its CPUs and no quota, unless the options say otherwise:\n"
           "  weir-info --synthetic 'package:2 core:8 pu:2' --quota 3.5\n"
           "\n"
           "Exit status: 0 on success, 2 for a bad argument or setting, 1 for any other failure.\n",
           WEIR_MAX_WORKERS);
}

static int refuse_workers(const char *name, const char *value)
{
    return complain(EXIT_BAD_ARGUMENT, "%s must be " SETTINGS_WORKERS_VALUES ", not '%s'", name,
                    value);
}

static int refuse_pinning(const char *name, const char *value)
{
    return complain(EXIT_BAD_ARGUMENT, "%s must be " SETTINGS_PIN_VALUES ", not '%s'", name, value);
}

static bool parse_cpu_range(struct text range, struct cpu_mask *mask)
{
    bool has_last = memchr(range.start, '-', range.length) != NULL;
    int64_t first = text_to_number(text_take(&range, '-'));
    int64_t last = has_last ? text_to_number(range) : first;

    if (first < 0 || last < first || last >= CPU_MASK_LIMIT)
        return false;
    for (int64_t cpu = first; cpu <= last; cpu++)
        cpu_mask_add(mask, (int)cpu);
    return true;
}

static int read_cpus(const char *value, struct cpu_mask *mask)
{
    struct text list = text_of(value);

    *mask = (struct cpu_mask){0};
    do {
        if (!parse_cpu_range(text_take(&list, ','), mask))
            return complain(EXIT_BAD_ARGUMENT,
                            "--cpus must list CPUs below %d, such as 0-3,8, not '%s'",
                            CPU_MASK_LIMIT, value);
    } while (list.length > 0);
    return 0;
}

static int read_quota(const char *value, int *quota)
{
    char *end;
    double cpus = strtod(value, &end);

    /* Rounds up to thousandths, but not for a binary fraction's error. */
    if (text_equals_any_case(text_trim(text_of(value)), "none"))
        *quota = 0;
    else if (cpus >= 0.001 && cpus <= CPU_MASK_LIMIT && text_trim(text_of(end)).length == 0)
        *quota = (int)(cpus * 1000 + 0.999999);
    else
        return complain(EXIT_BAD_ARGUMENT,
                        "--quota must be none, or from 0.001 to %d CPUs, not '%s'", CPU_MASK_LIMIT,
                        value);
    return 0;
}

static int read_option(struct arguments *arguments, int option, const char *value)
{
    struct settings *settings = &arguments->settings;

    switch (option) {
    case 'j':
        if (arguments->show == SHOW_TABLE)
            arguments->show = SHOW_JSON;
        return 0;
    case 'h':
        arguments->show = SHOW_HELP;
        return 0;
    case 'v':
        arguments->show = SHOW_VERSION;
        return 0;
    case 's':
        arguments->synthetic = value;
        return 0;
    case 'x':
        arguments->xml = value;
        return 0;
    case 'c':
        return read_cpus(value, &arguments->mask);
    case 'q':
        return read_quota(value, &arguments->quota);
    case 'w':
        if (text_trim(text_of(value)).length == 0 ||
            settings_parse_workers(value, &settings->workers) != 0)
            return refuse_workers("--workers", value);
        unsetenv("WEIR_WORKERS"); /* or it would override --workers auto */
        return 0;
    case 'p':
        if (text_trim(text_of(value)).length == 0 ||
            settings_parse_pinning(value, &settings->pinning) != 0)
            return refuse_pinning("--pin", value);
        unsetenv("WEIR_PIN"); /* or it would override --pin auto */
        return 0;
    default: /* getopt_long has named it */
        return complain(EXIT_BAD_ARGUMENT, "see weir-info --help");
    }
}

/* The options act as a pool's do: the environment fills in what they leave unset. */
static int read_environment(struct settings *settings)
{
    switch (settings_resolve(settings, settings->workers, settings->pinning)) {
    case WEIR_BAD_WORKERS:
        return refuse_workers("WEIR_WORKERS", getenv("WEIR_WORKERS"));
    case WEIR_BAD_PIN:
        return refuse_pinning("WEIR_PIN", getenv("WEIR_PIN"));
    default:
        return 0;
    }
}

int read_arguments(struct arguments *arguments, int argc, char **argv)
{
    static const struct option options[] = {
        {"json", no_argument, NULL, 'j'},        {"workers", required_argument, NULL, 'w'},
        {"pin", required_argument, NULL, 'p'},   {"cpus", required_argument, NULL, 'c'},
        {"quota", required_argument, NULL, 'q'}, {"synthetic", required_argument, NULL, 's'},
        {"xml", required_argument, NULL, 'x'},   {"help", no_argument, NULL, 'h'},
        {"version", no_argument, NULL, 'v'},     {0},
    };

    *arguments = (struct arguments){.quota = -1};
    argv[0] = program_invocation_short_name; /* getopt_long starts its messages with it */
    for (int option; (option = getopt_long(argc, argv, "h", options, NULL)) != -1;) {
        int status = read_option(arguments, option, optarg);
        if (status != 0)
            return status;
    }
    if (arguments->show == SHOW_HELP || arguments->show == SHOW_VERSION)
        return 0;
    if (optind < argc)
        return complain(EXIT_BAD_ARGUMENT, "unexpected argument '%s'; see weir-info --help",
                        argv[optind]);
    if (arguments->synthetic && arguments->xml)
        return complain(EXIT_BAD_ARGUMENT, "give --synthetic or --xml, not both");
    return read_environment(&arguments->settings);
}
