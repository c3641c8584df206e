/* settings.h: fetch's command line. */
#ifndef FETCH_SETTINGS_H
#define FETCH_SETTINGS_H

#include <weir.h>

struct settings {
    int limit;
    double rate;
    weir_time timeout;
    const char *output; /* a directory, or NULL */
    const char *input_name;
    int input;
};

/* Opens the input and makes the output directory. Exits with status 2 on a mistake. */
struct settings settings_parse(int argc, char **argv);

#endif
