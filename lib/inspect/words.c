/* words.c: names as text, and words for weir's states. */
#include "inspect/words.h"

#include "base/trace.h"

/* The length of the character at `text`, or 0 if it is not valid UTF-8. */
static int utf8_decode(const unsigned char *text, uint32_t *character)
{
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    *character = *text;
    if (*text < 0x80)
        return 1;
    if (*text < 0xC0 || *text >= 0xF8)
        return 0;
    int length = *text < 0xE0 ? 2 : *text < 0xF0 ? 3 : 4;
    uint32_t value = *text & (0x7FU >> length);
    for (int i = 1; i < length; i++) {
        if ((text[i] & 0xC0) != 0x80)
            return 0;
        value = value << 6 | (text[i] & 0x3FU);
    }
    *character = value;
    bool is_surrogate = value >= 0xD800 && value <= 0xDFFF;
    return value < least[length] || value > 0x10FFFF || is_surrogate ? 0 : length;
}

/* Whether it could end a line, command a terminal, or reorder the text after it. */
static bool character_is_control(uint32_t character)
{
    return character < 0x20 || (character >= 0x7F && character < 0xA0) ||
           (character >= 0x2028 && character <= 0x202E) ||
           (character >= 0x2066 && character <= 0x2069);
}

void write_label(FILE *out, const char *text)
{
    for (const char *start = text; *text;) {
        uint32_t character;
        int length = utf8_decode((const unsigned char *)text, &character);
        if (text - start >= NAME_MOST_BYTES) {
            (void)fputs("...", out);
            return;
        }
        if (length == 0 || character == 0xFFFE || character == 0xFFFF)
            (void)fputs("\xEF\xBF\xBD", out);
        else if (character == '"' || character == '\\')
            (void)fprintf(out, "\\%c", *text);
        else if (character == '&')
            (void)fputs("&amp;", out);
        else if (character_is_control(character))
            (void)fprintf(out, "\\\\u%04x", (unsigned)character);
        else
            (void)fwrite(text, 1, (size_t)length, out);
        text += MAXIMUM(length, 1);
    }
}

COLD void write_escaped(FILE *out, const char *text)
{
    while (*text) {
        uint32_t character;
        int length = utf8_decode((const unsigned char *)text, &character);
        if (length == 0)
            (void)fputs("\\ufffd", out);
        else if (character == '"' || character == '\\')
            (void)fprintf(out, "\\%c", *text);
        else if (character_is_control(character))
            (void)fprintf(out, "\\u%04x", (unsigned)character);
        else
            (void)fwrite(text, 1, (size_t)length, out);
        text += MAXIMUM(length, 1);
    }
}

int finish_writing(FILE *out)
{
    return fflush(out) != 0 && errno > 0 ? -errno : ferror(out) ? -EIO : 0;
}

const char *wait_reason_words(enum wait_reason reason)
{
    switch (reason) {
    case WAIT_TASK:
        return "task";
    case WAIT_GROUP:
        return "group";
    case WAIT_SEMAPHORE:
        return "semaphore";
    case WAIT_MUTEX:
        return "mutex";
    case WAIT_CONDITION:
        return "condition";
    case WAIT_SELECT:
    case WAIT_POLLING_SELECT:
        return "a case of its select";
    case WAIT_SEND:
        return "room in channel";
    case WAIT_RECEIVE:
        return "an item from channel";
    case WAIT_BACKLOG:
        return "room in group";
    case WAIT_CAPACITY:
        return "room in pool";
    case WAIT_FORK:
        return "its stolen jobs";
    case WAIT_BARRIER:
        return "the rest of its team";
    case WAIT_TICKET:
        return "another callback to end";
    case WAIT_SLEEP:
        return "a timer";
    case WAIT_YIELD:
        return "its turn after a yield";
    case WAIT_DESCRIPTOR:
        return "descriptor";
    case WAIT_BLOCKING_CALL:
        return "a blocking call";
    }
    return "something";
}

const char *mode_words(enum mode mode)
{
    return mode == MODE_BUSY ? "busy" : mode == MODE_STEALING ? "stealing" : "asleep";
}
