/* text.c: reads fields and numbers from a stretch of text. */
#include "hardware/text.h"

#include "platform/compiler.h"

#include <string.h>

struct text text_of(const char *string)
{
    return string ? (struct text){string, strlen(string)} : (struct text){"", 0};
}

static bool text_is_space(char letter)
{
    return letter == ' ' || (letter >= '\t' && letter <= '\r');
}

struct text text_trim(struct text text)
{
    while (text.length > 0 && text_is_space(text.start[0])) {
        text.start++;
        text.length--;
    }
    while (text.length > 0 && text_is_space(text.start[text.length - 1]))
        text.length--;
    return text;
}

struct text text_take(struct text *rest, char separator)
{
    const char *end = memchr(rest->start, separator, rest->length);
    struct text field = {rest->start, end ? (size_t)(end - rest->start) : rest->length};
    size_t used = field.length + (end ? 1 : 0);

    rest->start += used;
    rest->length -= used;
    return field;
}

bool text_equals(struct text text, const char *word)
{
    return text.length == strlen(word) && memcmp(text.start, word, text.length) == 0;
}

bool text_equals_any_case(struct text text, const char *lower_case_word)
{
    if (text.length != strlen(lower_case_word))
        return false;
    for (size_t i = 0; i < text.length; i++) {
        char letter = text.start[i];
        if ((letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter) != lower_case_word[i])
            return false;
    }
    return true;
}

static bool text_is_any_of(struct text text, const char *const *words)
{
    while (*words && !text_equals_any_case(text_trim(text), *words))
        words++;
    return *words != NULL;
}

COLD bool text_means_yes(struct text text)
{
    return text_is_any_of(
        text, (const char *[]){"1", "on", "y", "yes", "true", "enable", "enabled", NULL});
}

COLD bool text_means_no(struct text text)
{
    return text_is_any_of(text, (const char *[]){"0", "off", "n", "no", "false", "disable",
                                                 "disabled", "none", NULL});
}

COLD bool text_lists(struct text list, const char *item)
{
    while (list.length > 0) {
        if (text_equals(text_take(&list, ','), item))
            return true;
    }
    return false;
}

COLD int64_t text_to_number(struct text text)
{
    int64_t number = 0;

    text = text_trim(text);
    for (size_t i = 0; i < text.length; i++) {
        int digit = text.start[i] - '0';
        if (digit < 0 || digit > 9 || number > (INT64_MAX - digit) / 10)
            return -1;
        number = number * 10 + digit;
    }
    return text.length > 0 ? number : -1;
}
