/* lines.c: splits input into trimmed lines, in bounded memory. */
#include "lines.h"

#include <string.h>
#include <unistd.h>
#include <weir.h>

/* Moves the unread bytes to the front, and reads more after them. */
static int refill(struct lines *lines)
{
    lines->end -= lines->begin;
    memmove(lines->buffer, lines->buffer + lines->begin, lines->end);
    lines->begin = 0;

    int status = weir_wait_fd(lines->fd, POLLIN, WEIR_FOREVER);
    if (status != 0)
        return status;
    ssize_t count = read(lines->fd, lines->buffer + lines->end, LINE_BYTES - lines->end);
    if (count < 0)
        return -errno;
    lines->end += (size_t)count;
    lines->ended = count == 0;
    return 0;
}

static const char *trim(char *text, char *end)
{
    static const char byte_order_mark[] = "\xEF\xBB\xBF";
    while (end > text && strchr(" \t", end[-1]))
        end--;
    *end = '\0';
    /* On any line, because files that were joined together each bring their own. */
    if (strncmp(text, byte_order_mark, strlen(byte_order_mark)) == 0)
        text += strlen(byte_order_mark);
    return text + strspn(text, " \t");
}

/* A line ends in LF, CRLF or CR. NULL if no end has been read yet. */
static char *find_line_end(struct lines *lines)
{
    if (lines->is_after_return && lines->begin < lines->end) {
        lines->begin += lines->buffer[lines->begin] == '\n';
        lines->is_after_return = false;
    }
    for (size_t at = lines->begin; at < lines->end; at++)
        if (lines->buffer[at] == '\n' || lines->buffer[at] == '\r')
            return lines->buffer + at;
    return NULL;
}

int lines_next(struct lines *lines, struct line *line)
{
    *line = (struct line){0};
    char *newline;
    while (!(newline = find_line_end(lines))) {
        if (lines->end - lines->begin == LINE_BYTES) {
            line->problem = "the line is 64 KiB or longer";
            lines->begin = lines->end;
        }
        if (!lines->ended) {
            int status = refill(lines);
            if (status != 0)
                return status;
        } else if (lines->begin < lines->end || line->problem) {
            lines->buffer[lines->end++] = '\n'; /* the last read left room */
        } else {
            return 0;
        }
    }
    char *text = lines->buffer + lines->begin;
    lines->begin += (size_t)(newline - text) + 1;
    lines->is_after_return = *newline == '\r';
    lines->number++;
    if (memchr(text, '\0', (size_t)(newline - text)))
        line->problem = "the line holds a NUL byte; if the file is UTF-16, save it as UTF-8";
    line->text = trim(text, newline);
    return 0;
}
