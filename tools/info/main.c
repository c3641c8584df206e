/* main.c: weir-info shows how a pool would be placed, using the library's own planner. */
#include "info.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

int complain(int status, const char *format, ...)
{
    va_list values;

    va_start(values, format);
    fputs("weir-info: ", stderr);
    vfprintf(stderr, format, values);
    fputc('\n', stderr);
    va_end(values);
    return status;
}

static int show_plan(struct report *report, const struct arguments *arguments)
{
    if (plan_make(&report->plan, &report->request, &report->machine) != 0)
        return complain(EXIT_FAILURE, "out of memory");
    if (arguments->show == SHOW_JSON)
        print_json(report);
    else
        print_table(report);
    plan_free(&report->plan);
    return 0;
}

static int show_machine(const struct arguments *arguments)
{
    struct report report = {0};
    int status = find_machine(&report, arguments);

    if (status == 0)
        status = show_plan(&report, arguments);
    topology_free(&report.machine);
    return status;
}

int main(int argc, char **argv)
{
    struct arguments arguments;
    int status = read_arguments(&arguments, argc, argv);

    if (status != 0)
        return status;
    if (arguments.show == SHOW_HELP)
        print_help();
    else if (arguments.show == SHOW_VERSION)
        puts("weir-info " WEIR_VERSION);
    else
        status = show_machine(&arguments);

    if (fflush(stdout) != 0 || ferror(stdout))
        return complain(EXIT_FAILURE, "cannot write the output: %s", strerror(errno));
    return status;
}
