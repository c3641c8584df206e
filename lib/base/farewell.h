/* farewell.h: keeps the process from exiting between the end of one of weir's threads and its join.
 * TSan would report that thread as leaked, and the default pool's threads come and go until exit.
 * Without TSan, all of this does nothing. */
#ifndef BASE_FAREWELL_H
#define BASE_FAREWELL_H

#include <stdbool.h>

/* Call before a thread ends. False once the process is exiting, unless it `must` end: the thread
 * should then stay. */
bool farewell_begin(bool must);
/* Call once it has been joined. */
void farewell_end(void);
void farewells_after_fork_in_child(void);

#endif
