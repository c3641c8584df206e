/* loop.h: runs a loop of any kind. Each file here calls only those after it: box and sweep, loop,
 * lane, plan and steal, share, and last outcome and history. */
#ifndef LOOP_LOOP_H
#define LOOP_LOOP_H

#include "loop/loop_state.h"

/* The caller has set the body, and nothing else. */
int loop_run(struct loop *loop, int64_t begin, int64_t end, void *arg,
             const weir_for_options *options);

#endif
