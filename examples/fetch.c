/* fetch.c: gets a list of URLs of any length, under a limit, a rate and a timeout.
 *
 * Each request is a task, written as straight-line code, and holds no thread while it waits.
 * Ctrl-C cancels a token, and that flows down to every wait:
 *
 *   session (a group, with the token)
 *   |- show_progress
 *   `- fetch_all, which reads the input
 *      `- requests (a group, with the limit and the rate)
 *         `- fetch_one, within the timeout
 *
 * fetch/client.c joins libcurl to weir_poll. `fetch --help` lists the options. */
#include "fetch/client.h"
#include "fetch/lines.h"
#include "fetch/names.h"
#include "fetch/report.h"
#include "fetch/request.h"
#include "fetch/settings.h"

#include <err.h>
#include <locale.h>
#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>
#include <weir.h>

struct job {
    long line;
    struct request request;
};

static struct settings settings;
static weir_token *interrupt;
static atomic_bool interrupted;

static int fetch_to_file(struct job *job)
{
    char path[PATH_MAX];
    if (snprintf(path, sizeof path, "%s/%ld", settings.output, job->line) >= PATH_MAX)
        return -ENAMETOOLONG;
    job->request.body = fopen(path, "wx");
    if (!job->request.body)
        return -errno;
    int status = weir_within(settings.timeout, request_run, &job->request);
    if (fclose(job->request.body) != 0 && status == 0)
        status = -errno;
    if (status != 0)
        unlink(path);
    return status;
}

static void finish(struct job *job, int status)
{
    if (status == 0)
        report_success(job->line, &job->request);
    else
        report_failure(job->line, &job->request, status);
    request_free(&job->request);
}

static int fetch_one(void *arg)
{
    struct job *job = arg;
    finish(job, settings.output ? fetch_to_file(job)
                                : weir_within(settings.timeout, request_run, &job->request));
    return 0; /* a failure is reported, and does not stop the others */
}

static void skip_one(void *job)
{
    finish(job, -ECANCELED);
}

/* Waits while the group's backlog is full, so the input is never read far ahead. */
static int submit_line(weir_group *requests, long number, struct line line)
{
    if (!line.problem && (line.text[0] == '\0' || line.text[0] == '#'))
        return 0;
    struct job job = {.line = number};
    const char *problem = line.problem ? line.problem : request_parse(&job.request, line.text);
    if (problem) {
        report_bad_line(number, problem);
        request_free(&job.request);
        return 0;
    }
    weir_task_spec spec = {.fn = fetch_one,
                           .discard = skip_one,
                           .arg = &job,
                           .arg_size = sizeof job,
                           .group = requests,
                           .name = "request"};
    int status = weir_submit(&spec, NULL);
    if (status != 0)
        finish(&job, status);
    return status;
}

static int fetch_all(void *input)
{
    struct lines *lines = input;
    weir_group *requests;
    /* The limit may be thousands, and a request holds no lock or thread-local while it waits. */
    weir_group_options options = {
        .limit = settings.limit, .rate = settings.rate, .share_threads = true};
    int status = weir_group_create(&requests, &options);
    if (status != 0)
        return status;
    struct line line;
    while (status == 0 && (status = lines_next(lines, &line)) == 0 && line.text)
        status = submit_line(requests, lines->number, line);
    int outcome = weir_group_destroy(requests);
    return status != 0 ? status : outcome;
}

static int show_progress(void *arg)
{
    (void)arg;
    while (weir_sleep(WEIR_MS(100)) == 0)
        report_progress();
    return -ECANCELED;
}

static int run_session(struct lines *lines)
{
    weir_group *session;
    int status = weir_group_create(&session, &(weir_group_options){.token = interrupt});
    if (status != 0)
        return status;
    if (isatty(STDERR_FILENO))
        status = weir_group_spawn(session, show_progress, NULL);
    weir_task *task;
    if (status == 0)
        status =
            weir_submit(&(weir_task_spec){.fn = fetch_all, .arg = lines, .group = session}, &task);
    if (status == 0)
        status = weir_join(task);
    weir_group_cancel(session); /* ends show_progress */
    weir_group_destroy(session);
    return status;
}

static void on_interrupt(int number)
{
    (void)number;
    interrupted = true;
    weir_token_cancel(interrupt);
}

int main(int argc, char **argv)
{
    setlocale(LC_CTYPE, ""); /* for international host names */
    settings = settings_parse(argc, argv);
    if (curl_global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK)
        errx(1, "cannot start libcurl");
    int status = weir_token_create(&interrupt);
    if (status != 0)
        errx(1, "%s", weir_strerror(status));

    /* A second Ctrl-C kills the process, in case a name look-up is stuck. The token is never
     * destroyed, because the handler may need it until the very end. */
    struct sigaction action = {.sa_handler = on_interrupt,
                               .sa_flags = (int)(SA_RESETHAND | SA_RESTART)};
    sigaction(SIGINT, &action, NULL);
    signal(SIGPIPE, SIG_IGN); /* with CURLOPT_NOSIGNAL, this falls to us */

    struct lines lines = {.fd = settings.input};
    status = run_session(&lines);
    client_close_all();
    names_forget();
    curl_global_cleanup();

    bool written = fflush(stdout) == 0 && !ferror(stdout);
    bool all_well = report_summary();
    if (!written)
        warnx("cannot write to standard output");
    if (interrupted)
        errx(130, "interrupted, with %ld lines of %s read", lines.number, settings.input_name);
    if (status != 0)
        errx(1, "stopped at line %ld of %s: %s", lines.number + 1, settings.input_name,
             weir_strerror(status));
    return all_well && written ? 0 : 1;
}
