/* info.h: the steps of weir-info: read the arguments, find the machine, show the plan. */
#ifndef INFO_H
#define INFO_H

#include "hardware/plan.h"

enum { EXIT_BAD_ARGUMENT = 2 };

struct arguments {
    enum { SHOW_TABLE, SHOW_JSON, SHOW_HELP, SHOW_VERSION } show;
    const char *synthetic;
    const char *xml;
    struct settings settings;
    struct cpu_mask mask; /* empty if not given */
    int quota;            /* thousandths of a CPU; 0 for none, -1 if not given */
};

struct report {
    struct topology machine;
    struct plan_request request;
    struct plan plan;
};

/* These two return 0, or print a message and return an exit status. */
int read_arguments(struct arguments *arguments, int argc, char **argv);
/* Fills in the report's machine and request. */
int find_machine(struct report *report, const struct arguments *arguments);

void print_help(void);
void print_table(const struct report *report);
void print_json(const struct report *report);

/* Prints a line on stderr, and returns `status`. */
__attribute__((format(printf, 2, 3))) int complain(int status, const char *format, ...);

#endif
