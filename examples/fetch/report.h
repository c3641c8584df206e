/* report.h: tells the user each line's outcome, the progress, and the totals.
 * Any task may call these; none of them waits. */
#ifndef FETCH_REPORT_H
#define FETCH_REPORT_H

#include <stdbool.h>

struct request;

void report_success(long line, const struct request *request);
/* `status` is request_run's, or weir_within's. */
void report_failure(long line, const struct request *request, int status);
void report_bad_line(long line, const char *problem);

/* Redraws the terminal's last line. */
void report_progress(void);

/* Returns true if every line was good and every request succeeded. */
bool report_summary(void);

#endif
