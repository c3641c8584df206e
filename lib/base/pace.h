/* pace.h: spaces starts evenly at a given rate. The caller supplies the lock. */
#ifndef BASE_PACE_H
#define BASE_PACE_H

#include "platform/clock.h"
#include "platform/tuning.h"

struct pace {
    weir_time interval; /* 0: unbounded */
    weir_time next;     /* 0 before the first start */
};

/* False for NaN too. */
static inline bool rate_is_valid(double rate)
{
    return rate >= 0;
}

static inline struct pace pace_at_rate(double rate)
{
    if (rate <= 0)
        return (struct pace){0};
    double interval = (double)WEIR_SECONDS(1) / rate;
    weir_time whole = interval < (double)WEIR_FOREVER ? (weir_time)interval : WEIR_FOREVER;
    return (struct pace){whole < WEIR_FOREVER && (double)whole < interval ? whole + 1 : whole, 0};
}

/* The next start is spaced from the last by the new rate. An unbounded pace keeps no times, so its
 * last start, if it has had one, counts as now. */
static inline void pace_change_rate(struct pace *pace, double rate)
{
    struct pace old = *pace;
    *pace = pace_at_rate(rate);
    if (old.next == WEIR_FOREVER)
        pace->next = time_add(clock_now(), pace->interval);
    else if (old.next)
        pace->next = time_add(old.next - old.interval, pace->interval);
}

/* Uses up one start, if one is due. If not, wait until `next`. */
static inline bool pace_try(struct pace *pace)
{
    if (pace->interval == 0) {
        if (pace->next != WEIR_FOREVER) /* or each start would take the line from the last */
            pace->next = WEIR_FOREVER;
        return true;
    }
    weir_time now = clock_now();
    if (now < pace->next)
        return false;
    pace->next = time_add(now - pace->next <= TIME_SLICE ? pace->next : now, pace->interval);
    return true;
}

#endif
