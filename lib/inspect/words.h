/* words.h: the text that the dump and the timeline share. */
#ifndef INSPECT_WORDS_H
#define INSPECT_WORDS_H

#include "base/counters.h"
#include "wait/waiter.h"

/* Writes any bytes as they may stand between the quotes of a JSON string, which is also safe on a
 * terminal. Each byte that is not part of valid UTF-8 becomes U+FFFD. */
void write_escaped(FILE *out, const char *text);
/* The same for a quoted label of Graphviz, which draws the text as it is. A long one is cut. */
void write_label(FILE *out, const char *text);
/* Flushes the stream. Returns 0, or a negative errno if any write to it has failed. */
int finish_writing(FILE *out);

/* What follows "waits for". */
const char *wait_reason_words(enum wait_reason reason);
const char *mode_words(enum mode mode);

#endif
