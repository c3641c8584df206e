/* threads.hpp: model.h's threads and choices, on Relacy's scheduler. */
#ifndef MODEL_THREADS_HPP
#define MODEL_THREADS_HPP

#include "model.h"

#include <relacy/relacy.hpp>
#undef new

/* Relacy would choose a thread afresh at every step, and so seldom let one get far ahead. Each
 * schedule has a longest burst, and every turn lasts a random power of two up to that. */
constexpr unsigned MOST_BURST_DOUBLINGS = 10;

static struct {
    unsigned burst_doublings, burst_left;
    bool wakes_early; /* in few schedules, since an early wake hides a lost one */
    const void *sleeping_on[MODEL_THREADS];
} schedule;

static void schedule_reset()
{
    schedule = {};
    schedule.burst_doublings = 1 + model_choose(MOST_BURST_DOUBLINGS);
    schedule.wakes_early = model_choose(8) == 0;
}

static rl::debug_info info_of(const model_site &site)
{
    return {site.function, site.file, site.line};
}

static rl::thread_info_base &this_thread()
{
    return *rl::ctx().threadx_;
}

void model_fail(const char *what, model_site site)
{
    rl::ctx().fail_test(what, rl::test_result_user_assert_failed, info_of(site));
    abort();
}

unsigned model_choose(unsigned limit)
{
    return rl::rand(limit);
}

model_thread *model_start(void *(*run)(void *), void *arg)
{
    return reinterpret_cast<model_thread *>(rl::ctx().create_thread(run, arg));
}

void model_join(model_thread *thread)
{
    reinterpret_cast<rl::win_waitable_object *>(thread)->wait(false, false, RL_INFO);
    this_thread().last_yield_ = 0;
}

int model_thread_index()
{
    return this_thread().index_;
}

void model_step()
{
    if (schedule.burst_left > 0) {
        schedule.burst_left--;
        return;
    }
    schedule.burst_left = model_choose(1U << model_choose(schedule.burst_doublings));
    rl::ctx().sched();
}

bool model_sleep(const void *key, bool may_time_out)
{
    schedule.sleeping_on[model_thread_index()] = key;
    rl::unpark_reason reason =
        rl::ctx().park_current_thread(may_time_out, schedule.wakes_early, false, RL_INFO);
    schedule.sleeping_on[model_thread_index()] = nullptr;
    /* Relacy takes a sleep for a yield, and would show this thread only fresh values. */
    this_thread().last_yield_ = 0;
    return reason != rl::unpark_reason_timeout;
}

void model_wake(const void *key, int most)
{
    unsigned first = model_choose(MODEL_THREADS);
    for (unsigned offset = 0; offset < MODEL_THREADS && most > 0; offset++) {
        unsigned index = (first + offset) % MODEL_THREADS;
        if (schedule.sleeping_on[index] == key) {
            schedule.sleeping_on[index] = nullptr;
            rl::ctx().unpark_thread(static_cast<rl::thread_id_t>(index), false, RL_INFO);
            most--;
        }
    }
}

#endif
