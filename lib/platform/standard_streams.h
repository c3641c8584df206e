/* standard_streams.h: keeps weir's descriptors off the numbers of the standard streams. A program
 * that starts with one closed may still write to that number, or put a file of its own there. */
#ifndef PLATFORM_STANDARD_STREAMS_H
#define PLATFORM_STANDARD_STREAMS_H

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

/* Takes what a call that opens a descriptor returned, and returns the descriptor to use in its
 * place, or -1 with errno set. */
static inline int above_standard_streams(int opened)
{
    if (opened < 0 || opened > STDERR_FILENO)
        return opened;
    int moved = fcntl(opened, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    close(opened);
    if (moved < 0)
        errno = EMFILE; /* it is EINVAL under a limit of 3 */
    return moved;
}

#endif
