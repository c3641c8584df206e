/* loop_history.h: what each loop body cost last time, in nanoseconds an index. */
#ifndef LOOP_LOOP_HISTORY_H
#define LOOP_LOOP_HISTORY_H

#include "loop/loop_state.h"

/* 0 if unknown. */
float loop_recall_cost(uintptr_t body, uint64_t total);
void loop_remember_cost(const struct loop *loop, float cost);

#endif
