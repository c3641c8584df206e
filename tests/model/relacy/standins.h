/* standins.h: what the stand-ins share. A function named standin_NAME replaces NAME for the library
 * and the scenarios. These files are not instrumented, so their own data is never checked. */
#ifndef MODEL_STANDINS_H
#define MODEL_STANDINS_H

#include "model.h"

#define CALLER __builtin_return_address(0)

void heap_reset(void);
void *heap_allocate(size_t size);
void kernel_reset(void);
/* Sleeps on the key, and moves the clock to the deadline if that is what ends the sleep. */
bool kernel_sleep(const void *key, int64_t deadline);
bool kernel_runs_monitor(void);
/* Relacy does not use a thread again once it has ended. False if they are used up. */
bool kernel_take_thread(void);
int64_t kernel_now(void);

#endif
