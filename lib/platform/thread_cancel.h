/* thread_cancel.h: keeps pthread_cancel from ending a thread in the middle of one of weir's waits,
 * whose records lie on that thread's stack. */
#ifndef PLATFORM_THREAD_CANCEL_H
#define PLATFORM_THREAD_CANCEL_H

#include <pthread.h>

static inline int thread_cancel_disable(void)
{
    int state = PTHREAD_CANCEL_ENABLE;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state);
    return state;
}

static inline void thread_cancel_restore(const int *state)
{
    int replaced;
    pthread_setcancelstate(*state, &replaced);
}

/* No call in the rest of the enclosing block is a cancellation point. */
#define DEFER_THREAD_CANCEL()                                                                      \
    __attribute__((cleanup(thread_cancel_restore), unused)) int cancel_state =                     \
        thread_cancel_disable()

#endif
