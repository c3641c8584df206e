/* text.h: reads fields and numbers from a stretch of text, without copying or changing it.
 * Nothing here depends on the locale. */
#ifndef HARDWARE_TEXT_H
#define HARDWARE_TEXT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct text {
    const char *start;
    size_t length;
};

/* NULL gives empty text. */
struct text text_of(const char *string);
struct text text_trim(struct text text);
/* Returns what comes before the first separator, and leaves what comes after it in *rest. */
struct text text_take(struct text *rest, char separator);
bool text_equals(struct text text, const char *word);
bool text_equals_any_case(struct text text, const char *lower_case_word);
/* The usual words for each, such as 1, on, Yes and TRUE, with spaces around them. */
bool text_means_yes(struct text text);
bool text_means_no(struct text text);
/* Whether a comma-separated list has this item. */
bool text_lists(struct text list, const char *item);
/* Decimal digits, with spaces around them. -1 for anything else, or past INT64_MAX. */
int64_t text_to_number(struct text text);

#endif
