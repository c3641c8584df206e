/* lines.h: reads lines from a descriptor, in waits that cancellation can end. */
#ifndef FETCH_LINES_H
#define FETCH_LINES_H

#include <stdbool.h>
#include <stddef.h>

enum { LINE_BYTES = 65536 };

/* Zero it, then set fd. */
struct lines {
    int fd;
    long number; /* of the latest line, from 1 */
    bool ended;
    bool is_after_return; /* the latest line ended in CR, which an LF may yet follow */
    size_t begin, end;
    char buffer[LINE_BYTES];
};

struct line {
    const char *text;    /* trimmed, and valid until the next call; NULL at the end of input */
    const char *problem; /* why the line cannot be used, or NULL */
};

/* Returns 0 or a negative errno. */
int lines_next(struct lines *lines, struct line *line);

#endif
