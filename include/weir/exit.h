/* weir/exit.h: tells the destructors of weir.hpp which static objects exit() must leave as they
 * are. None of this is for programs to use. Include <weir.h>. */
#ifndef WEIR_EXIT_H
#define WEIR_EXIT_H

/* Whether the caller is a task that has called exit(), and so may be what this group or task, or
 * with two NULLs a pool, is waiting for. Work that the caller itself began is waited for as usual.
 */
bool weir_exit_leaves_work_(weir_group *group, weir_task *task);
/* Whether the caller is inside exit(), and the channel has waiters. */
bool weir_exit_leaves_channel_(weir_channel *channel);

#endif
