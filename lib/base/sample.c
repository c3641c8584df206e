/* sample.c: a thread's CPU time is cheap to read and its state is not. So the state is read only
 * for a thread that has been off its CPU for most of the time since the last look. */
#include "base/sample.h"

#include "platform/clock.h"

struct state_reading {
    int os_id;
    bool is_known;
    struct vitals vitals;
};

static void sample_read_state(void *arg)
{
    struct state_reading *reading = arg;
    reading->is_known = vitals_read(reading->os_id, &reading->vitals);
}

/* A thread that sleeps briefly and often may be awake at every look, since timers fire together.
 * The kernel counts a wait for a CPU only once it is over, so the window ends at `counted_to`, a
 * moment since which the thread has run. */
static bool sample_has_mostly_slept(struct sample *sample, const struct vitals *vitals,
                                    weir_time counted_to)
{
    weir_time window = counted_to - sample->first_time;
    if (sample->first_time && window < SLEEP_WINDOW)
        return false;
    weir_time awake = sample->cpu_time - sample->first_cpu_time + vitals->queued_time -
                      sample->first_vitals.queued_time;
    bool has_slept = sample->first_time && vitals->queued_time >= 0 &&
                     vitals->sleeps > sample->first_vitals.sleeps && 2 * awake < window;
    sample->first_time = sample->time;
    sample->first_cpu_time = sample->cpu_time;
    sample->first_vitals = *vitals;
    return has_slept;
}

bool sample_shows_blocked(struct sample *sample, struct prober *prober, int os_id)
{
    if (!os_id)
        return false;
    weir_time now = clock_now(), cpu_time = vitals_cpu_time(os_id);
    weir_time before = sample->time, used = cpu_time - sample->cpu_time;
    if (sample->os_id != os_id || 2 * used >= now - before) {
        *sample =
            (struct sample){.os_id = os_id, .time = now, .cpu_time = cpu_time, .last_ran = now};
        return false;
    }
    sample->time = now;
    sample->cpu_time = cpu_time;
    if (used > 0)
        sample->last_ran = now;
    struct state_reading reading = {.os_id = os_id};
    if (!prober_call(prober, sample_read_state, &reading) || !reading.is_known)
        return now - sample->last_ran >= SETTLING_TIME;
    return reading.vitals.is_asleep ||
           (used > 0 && sample_has_mostly_slept(sample, &reading.vitals, before));
}

bool sample_shows_asleep(struct prober *prober, int os_id)
{
    struct state_reading reading = {.os_id = os_id};
    return os_id && prober_call(prober, sample_read_state, &reading) && reading.is_known &&
           reading.vitals.is_asleep;
}
