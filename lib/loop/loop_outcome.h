/* loop_outcome.h: how a loop ends, its rate, and its one-at-a-time callbacks. */
#ifndef LOOP_LOOP_OUTCOME_H
#define LOOP_LOOP_OUTCOME_H

#include "loop/loop_state.h"

/* Acts on a body's non-zero status. `is_fatal` overrides keep_going. */
void loop_note_status(struct loop *loop, uint64_t offset, int status, bool is_fatal);
void loop_note_skipped(struct loop *loop, uint64_t offset);
/* Waits until the rate lets this offset start. False if by then it should not. */
bool loop_await_pace(struct loop *loop, uint64_t offset);
void loop_report_progress(struct loop *loop, uint64_t newly_done, bool is_last);
void loop_finish_local(struct loop *loop, void *local);
int loop_outcome(struct loop *loop, weir_for_result *result);

#endif
