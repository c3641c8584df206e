/* environment.h: shows one call a variable that the program has not set. */
#ifndef PLATFORM_ENVIRONMENT_H
#define PLATFORM_ENVIRONMENT_H

/* Returns what fn does, or -ENOMEM. `entry` is "NAME=value", and lasts for ever. Other threads may
 * read the environment meanwhile, and see the entry too. Calls must be few, and must not overlap.
 */
int environment_call_with(char *entry, int (*fn)(void *arg), void *arg);

#endif
