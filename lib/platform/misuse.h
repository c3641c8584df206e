/* misuse.h: stops a program that has provably broken weir's rules. */
#ifndef PLATFORM_MISUSE_H
#define PLATFORM_MISUSE_H

#include <stdio.h>
#include <stdlib.h>

__attribute__((noreturn, cold)) static inline void misuse(const char *what)
{
    (void)fprintf(stderr, "weir: %s\n", what);
    abort();
}

#endif
