/* switch_ucontext.h: the portable stack switch, included by coroutine.c alone. */
#ifndef PLATFORM_SWITCH_UCONTEXT_H
#define PLATFORM_SWITCH_UCONTEXT_H

#include <signal.h>

/* makecontext passes only ints, so a new coroutine finds its arguments here. */
static _Thread_local struct coroutine *switching_from, *switching_to;

static void switch_first_frame(void)
{
    coroutine_begin(switching_from, switching_to);
}

static void switch_stacks(struct coroutine *from, struct coroutine *to)
{
    switching_from = from;
    switching_to = to;
    /* The signal mask is the thread's, and swapcontext would bring back an old one. */
    pthread_sigmask(SIG_SETMASK, NULL, &to->registers.uc_sigmask);
    swapcontext(&from->registers, &to->registers);
}

static void switch_prepare(struct coroutine *coroutine, void *bottom, size_t size)
{
    getcontext(&coroutine->registers);
    coroutine->registers.uc_stack = (stack_t){.ss_sp = bottom, .ss_size = size};
    coroutine->registers.uc_link = NULL;
    makecontext(&coroutine->registers, switch_first_frame, 0);
}

#endif
