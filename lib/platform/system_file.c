/* system_file.c: TSan knows one table of descriptors for a process, and would take a number in a
 * thread's own table for another thread's file. So it is not shown those. */
#include "platform/system_file.h"

#include "platform/sanitizer.h"
#include "platform/standard_streams.h"

#ifdef __linux__
#include <sys/syscall.h>

static _Thread_local bool hides_files;

void system_file_note_own_table(void)
{
    hides_files = tsan_is_present();
}

int system_file_open(const char *path)
{
    if (hides_files)
        return (int)syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
    return above_standard_streams(open(path, O_RDONLY | O_CLOEXEC));
}

ssize_t system_file_read(int file, void *buffer, size_t size)
{
    return hides_files ? syscall(SYS_read, file, buffer, size) : read(file, buffer, size);
}

void system_file_close(int file)
{
    (void)(hides_files ? syscall(SYS_close, file) : close(file));
}
#else
/* Only Linux gives a thread a table of its own. */
int system_file_open(const char *path)
{
    return above_standard_streams(open(path, O_RDONLY | O_CLOEXEC));
}

ssize_t system_file_read(int file, void *buffer, size_t size)
{
    return read(file, buffer, size);
}

void system_file_close(int file)
{
    close(file);
}
#endif
