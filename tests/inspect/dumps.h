/* dumps.h: takes a dump as a string, and looks in it. */
#ifndef TESTS_INSPECT_DUMPS_H
#define TESTS_INSPECT_DUMPS_H

#include "fixtures.h"

#include <regex.h>
#include <stdlib.h>
#include <string.h>

/* The caller frees it. */
static inline char *dump_of(weir_pool *pool)
{
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    CHECK(out != NULL);
    CHECK_EQ(weir_pool_dump(pool, out), 0);
    CHECK_EQ(fclose(out), 0);
    return text;
}

/* The pattern is an extended regular expression, in which `.` stops at a line's end. */
static inline int count_matches(const char *text, const char *pattern)
{
    regex_t expression;
    regmatch_t match;
    int count = 0;
    CHECK_EQ(regcomp(&expression, pattern, REG_EXTENDED | REG_NEWLINE), 0);
    for (; regexec(&expression, text, 1, &match, count ? REG_NOTBOL : 0) == 0; text += match.rm_eo)
        count++;
    regfree(&expression);
    return count;
}

static inline void check_matches(const char *text, int count, const char *pattern)
{
    if (count_matches(text, pattern) != count)
        (void)fprintf(stderr, "looked for: %s\nin:\n%.4000s\n", pattern, text);
    CHECK_EQ(count_matches(text, pattern), count);
}

#endif
