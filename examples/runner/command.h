/* command.h: runs a shell command as a wait that can be cancelled. */
#ifndef RUNNER_COMMAND_H
#define RUNNER_COMMAND_H

/* Returns its exit status, or 128 plus the signal that ended it, or a negative errno. If the caller
 * is cancelled, it ends the command with all that that started, and returns -ECANCELED. */
int command_run(char *text);

#endif
