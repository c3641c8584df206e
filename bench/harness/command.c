/* command.c: a benchmark program's command line, size and output. */
#include "measure.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { WORKERS_MAX = 4096, SCALE_MAX = 1000, OFFERS_MAX = 128, EXIT_USAGE = 2 };

static const char *program, *workload, *variant;
static const char *offers[OFFERS_MAX];
static size_t offer_count;
static bool offered;
static double scale = 1;
static int64_t operations;

static bool has_word(const char *words, const char *word)
{
    while (*words) {
        size_t length = strcspn(words, " ");
        if (length == strlen(word) && !strncmp(words, word, length))
            return true;
        words += length + (words[length] == ' ');
    }
    return false;
}

static double positive_number(const char *name, const char *text, int most, bool whole)
{
    char *end;
    double number = strtod(text, &end);
    if (*end || !(number > 0 && number <= most) || (whole && number != floor(number))) {
        fprintf(stderr, "%s: %s must be a %snumber above 0 and at most %d, not \"%s\"\n", program,
                name, whole ? "whole " : "", most, text);
        exit(EXIT_USAGE);
    }
    return number;
}

int harness_begin(int argc, char **argv, const char *variants)
{
    program = argv[0];
    variant = argc == 4 ? argv[3] : "";
    if (argc < 3 || argc > 4 || (*variant && !has_word(variants, variant))) {
        fprintf(stderr, "usage: %s WORKLOAD WORKERS [VARIANT]\nvariants: %s\n", program,
                *variants ? variants : "none");
        exit(EXIT_USAGE);
    }
    workload = argv[1];
    const char *scale_text = getenv("BENCH_SCALE");
    if (scale_text)
        scale = positive_number("BENCH_SCALE", scale_text, SCALE_MAX, false);
    return (int)positive_number("WORKERS", argv[2], WORKERS_MAX, true);
}

bool harness_workload_is(const char *name)
{
    return !strcmp(workload, name);
}

bool harness_variant_is(const char *name)
{
    return !strcmp(variant, name);
}

int harness_end(void)
{
    if (offered) {
        report("memory", status_bytes("VmHWM:") / (1 << 20), "MiB");
        return fflush(stdout) ? EXIT_FAILURE : EXIT_SUCCESS;
    }
    fprintf(stderr, "%s: no workload \"%s\" here; there are:", program, workload);
    for (size_t i = 0; i < offer_count; i++)
        fprintf(stderr, " %s", offers[i]);
    fputc('\n', stderr);
    return EXIT_USAGE;
}

void harness_fail(const char *condition, const char *file, int line)
{
    fprintf(stderr, "%s:%d: not true: %s\n", file, line, condition);
    _Exit(EXIT_FAILURE); /* a runtime's exit handler might wait for this very thread */
}

bool chosen(const char *name)
{
    VERIFY(offer_count < OFFERS_MAX);
    offers[offer_count++] = name;
    offered |= harness_workload_is(name);
    return harness_workload_is(name);
}

bool chosen_with_numbers(const char *name, int *first, int *second)
{
    (void)chosen(name);
    size_t length = strcspn(name, "NM");
    if (strncmp(workload, name, length) != 0)
        return false;
    /* NOLINTNEXTLINE(cert-err34-c): the widths leave no room for an overflow */
    bool matches = sscanf(workload + length, "%4d_%8d", first, second) == 2 && *second >= 0;
    offered |= matches;
    return matches;
}

int64_t scaled(int64_t count)
{
    return (int64_t)fmax(1, round((double)count * scale));
}

int scale_steps(double growth)
{
    return (int)lround(log(scale) / log(growth));
}

void report(const char *metric, double value, const char *unit)
{
    printf("%s %.6g %s\n", metric, value, unit);
}

void report_work(int64_t count)
{
    operations = count;
    printf("work %lld operations\n", (long long)count);
}

void report_events(const char *name, uint64_t count)
{
    if (operations)
        report(name, 1000 * (double)count / (double)operations, "per-1000");
}
