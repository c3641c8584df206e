/* environment.c: puts a longer copy in the environment's place for a moment. setenv would free or
 * shuffle the array that another thread is reading; this leaves both arrays whole for ever. */
#include "platform/environment.h"

#include "platform/atomic.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

struct environment {
    struct environment *older; /* so that no leak checker fails the program */
    char *entries[];
};

int environment_call_with(char *entry, int (*fn)(void *arg), void *arg)
{
#ifndef __linux__
    extern char **environ;
#endif
    static struct environment *volatile newest;
    char **own = environ;
    size_t count = 0;
    while (own && own[count])
        count++;
    struct environment *copy = calloc(1, sizeof *copy + (count + 2) * sizeof *own);
    if (!copy)
        return -ENOMEM;
    copy->older = newest;
    newest = copy;
    copy->entries[0] = entry; /* getenv takes the first */
    for (size_t i = 0; i < count; i++)
        copy->entries[i + 1] = own[i];

    char **shown = copy->entries;
    /* Release: pairs with getenv() on another thread, which reads through this pointer. */
    atomic_set(&environ, shown, RELEASE);
    int status = fn(arg);
    /* If the program has called setenv meanwhile, the array that it made stays. */
    (void)atomic_cas(&environ, &shown, own, RELAXED);
    return status;
}
