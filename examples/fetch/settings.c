/* settings.c: turns fetch's arguments into settings that are known to be usable. */
#include "settings.h"

#include "client.h"

#include <err.h>
#include <fcntl.h>
#include <getopt.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

static const char usage[] =
    "Usage: fetch [OPTION]... [FILE]\n"
    "Gets each URL in FILE, or in standard input: one a line, and # starts a comment line.\n"
    "Prints line number, HTTP status, bytes and URL for each success.\n"
    "\n"
    "  -l, --limit N          most requests and connections at once (default 10)\n"
    "  -r, --rate N           most requests started a second (default: no bound)\n"
    "  -t, --timeout SECONDS  for each request (default 30)\n"
    "  -o, --output DIR       save each body as the new file DIR/<line number>\n"
    "  -h, --help             show this text\n"
    "\n"
    "Exit status: 0 if all succeeded, 1 if not, 2 for bad usage, 130 if interrupted.\n";

static double number(const char *option, const char *text, double least, double most)
{
    char *end;
    double value = strtod(text, &end);
    if (end[strspn(end, " ")] != '\0' || !(value >= least && value <= most))
        errx(2, "%s needs a number from %g to %g, not '%s'", option, least, most, text);
    return value;
}

static int parse_limit(const char *text)
{
    double value = number("--limit", text, 1, 10000);
    if (value > (int)value)
        errx(2, "--limit needs a whole number, not '%s'", text);
    return (int)value;
}

static void allow_descriptors(int limit)
{
    rlim_t needed = (rlim_t)limit * (CLIENT_DESCRIPTORS + 1) + 64;
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) != 0)
        err(2, "getrlimit");
    if (files.rlim_max < needed)
        errx(2, "--limit %d needs %lu open files, and `ulimit -Hn` allows %lu", limit,
             (unsigned long)needed, (unsigned long)files.rlim_max);
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
}

static void apply_option(struct settings *settings, int option)
{
    switch (option) {
    case 'l':
        settings->limit = parse_limit(optarg);
        break;
    case 'r':
        settings->rate = number("--rate", optarg, 0.001, 1e9);
        break;
    case 't':
        settings->timeout = WEIR_SECONDS(number("--timeout", optarg, 0.001, 1e9));
        break;
    case 'o':
        settings->output = optarg;
        break;
    case 'h':
        fputs(usage, stdout);
        exit(0);
    default:
        errx(2, "try --help");
    }
}

struct settings settings_parse(int argc, char **argv)
{
    static const struct option options[] = {
        {"limit", required_argument, NULL, 'l'},   {"rate", required_argument, NULL, 'r'},
        {"timeout", required_argument, NULL, 't'}, {"output", required_argument, NULL, 'o'},
        {"help", no_argument, NULL, 'h'},          {0}};
    struct settings settings = {
        .limit = 10, .timeout = WEIR_SECONDS(30), .input_name = "stdin", .input = STDIN_FILENO};
    for (int option; (option = getopt_long(argc, argv, "l:r:t:o:h", options, NULL)) != -1;)
        apply_option(&settings, option);
    if (argc - optind > 1)
        errx(2, "give at most one file of URLs; try --help");
    allow_descriptors(settings.limit);

    if (optind < argc && strcmp(argv[optind], "-") != 0) {
        settings.input_name = argv[optind];
        settings.input = open(settings.input_name, O_RDONLY);
        if (settings.input < 0)
            err(2, "%s", settings.input_name);
    }
    if (settings.output && mkdir(settings.output, 0777) != 0 && errno != EEXIST)
        err(2, "%s", settings.output);
    return settings;
}
