/* system_file.h: reads one of the kernel's files, on any thread. */
#ifndef PLATFORM_SYSTEM_FILE_H
#define PLATFORM_SYSTEM_FILE_H

#include <sys/types.h>

/* As open, read and close. */
int system_file_open(const char *path);
ssize_t system_file_read(int file, void *buffer, size_t size);
void system_file_close(int file);
/* Says that the calling thread has a table of descriptors of its own. */
void system_file_note_own_table(void);

#endif
