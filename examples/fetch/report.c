/* report.c: counts and prints outcomes: successes on standard output, the rest on standard error.
 */
#include "report.h"

#include "request.h"

#include <pthread.h>
#include <weir.h>

static pthread_mutex_t report_lock = PTHREAD_MUTEX_INITIALIZER; /* never held across a wait */
static long succeeded, failed, cancelled, bad_lines;
static bool progress_shown;

/* Takes the lock, and clears the way for a message. */
static void begin_message(void)
{
    pthread_mutex_lock(&report_lock);
    if (progress_shown)
        fputs("\r\033[K", stderr);
    progress_shown = false;
}

static void end_message(void)
{
    pthread_mutex_unlock(&report_lock);
}

void report_success(long line, const struct request *request)
{
    begin_message();
    succeeded++;
    printf("%ld\t%ld\t%zu\t%s\n", line, request->http_status, request->bytes, request->url);
    end_message();
}

void report_failure(long line, const struct request *request, int status)
{
    begin_message();
    if (status == -ECANCELED)
        cancelled++;
    else
        failed++;
    fprintf(stderr, "line %ld: %s: %s\n", line, request->url,
            status > 0 ? request->problem : weir_strerror(status));
    end_message();
}

void report_bad_line(long line, const char *problem)
{
    begin_message();
    bad_lines++;
    fprintf(stderr, "line %ld: %s\n", line, problem);
    end_message();
}

void report_progress(void)
{
    begin_message();
    fprintf(stderr, "fetching: %ld succeeded, %ld failed", succeeded, failed);
    progress_shown = true;
    end_message();
}

bool report_summary(void)
{
    begin_message();
    fprintf(stderr, "%ld succeeded, %ld failed, %ld cancelled, %ld bad lines\n", succeeded, failed,
            cancelled, bad_lines);
    bool all_well = failed + cancelled + bad_lines == 0;
    end_message();
    return all_well;
}
