/* fuzz.h: what the fuzz targets share. Each checks its parser's answer, not only its survival. */
#ifndef TESTS_FUZZ_H
#define TESTS_FUZZ_H

#include "hardware/text.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const char *data, size_t size);

#define REQUIRE(condition)                                                                         \
    ((condition) ? (void)0                                                                         \
                 : (fprintf(stderr, "%s:%d: %s\n", __FILE__, __LINE__, #condition), abort()))

/* As a C string, to be freed. */
static inline char *string_of(struct text text)
{
    char *string = strndup(text.start, text.length);

    REQUIRE(string);
    return string;
}

/* What text_to_number should give, worked out by the C library. */
static inline long long reference_number(struct text text)
{
    static const char spaces[] = " \t\n\v\f\r";
    char *string = string_of(text);
    const char *start = string + strspn(string, spaces);
    const char *end = start + strspn(start, "0123456789");
    bool whole = end > start && end + strspn(end, spaces) == string + text.length;
    unsigned long long number = strtoull(start, NULL, 10);

    free(string);
    return whole && number <= INT64_MAX ? (long long)number : -1;
}

#endif
