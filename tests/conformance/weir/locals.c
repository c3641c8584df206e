/* locals.c: weir_for: when a lane's state is made and finished. */
#include "observe.h"

counter inits;
static counter finishes, moved;
static _Thread_local char this_thread;

static int make_local(int lane, void *arg, void **local)
{
    (void)lane, (void)arg;
    count_up(&inits);
    *local = &this_thread;
    return 0;
}

static void finish_local(void *local, void *arg)
{
    (void)arg;
    count_up(&finishes);
    moved += local != &this_thread;
}

weir_for_options with_locals(int limit)
{
    weir_for_options options = limited(limit);
    options.local_init = make_local;
    options.local_finish = finish_local;
    return options;
}

SCENARIO(locals)
{
    interrupt(argument(0), succeed);
    note("inits", inits);
    note("finishes", finishes);
    note("on_another_thread", moved);
}

static counter tries;

static int make_only_one(int lane, void *arg, void **local)
{
    return count_up(&tries) == 1 ? make_local(lane, arg, local) : FAILURE_STATUS;
}

static int hold_until_unneeded(int64_t index, void *local)
{
    (void)local;
    HOLD_UNTIL(weir_for_should_exit(index));
    return 0;
}

SCENARIO(local_init_fails)
{
    weir_for_options options = with_locals(2);
    options.local_init = make_only_one;
    note_loop(0, 10, hold_until_unneeded, options);
    note("tries", tries);
    note("finishes", finishes);
}

static counter off_caller;

/* The loop lasts until a worker has spent 400 ms in it. */
static int take_a_millisecond(int64_t index, void *local)
{
    (void)index, (void)local;
    hold_for(WEIR_MS(1));
    return !on_caller() && count_up(&off_caller) == 400 ? WEIR_STOP : 0;
}

SCENARIO(local_lifetime)
{
    note_loop(0, 1000000, take_a_millisecond, with_locals(2));
    note_flag("made_again", inits > 2);
}

static counter met;

static int meet_other_lane(int64_t index, void *local)
{
    (void)index, (void)local;
    meet(&met, 2);
    return 0;
}

/* The first lane to finish waits a second for the other to join it. */
static void finish_in_company(void *local, void *arg)
{
    (void)local, (void)arg;
    enter(0);
    HOLD_AT_MOST(PATIENCE, bodies_started >= 2);
    leave();
}

SCENARIO(local_overlap)
{
    weir_for_options options = with_locals(2);
    options.local_finish = finish_in_company;
    note_loop(0, 2, meet_other_lane, options);
    note("finishing_at_once", bodies.peak);
}
