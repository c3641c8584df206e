/* planted_fault.c: the environment says which fault is planted, so one program serves for all. */
#include "kinds.h"

#include <stdlib.h>

static int number;

__attribute__((constructor)) static void read_number(void)
{
    const char *text = getenv("PLANTED_FAULT");
    number = text ? (int)strtol(text, NULL, 10) : 0;
}

int planted_fault(void)
{
    return number;
}
