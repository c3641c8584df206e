/* meter.c: see meter.h. */
#include "meter.h"

#include "model.h"

int meter_add(struct meter *meter, int amount)
{
    model_step();
    model_wake(meter, MODEL_THREADS);
    return meter->count += amount;
}

int meter_read(const struct meter *meter)
{
    return meter->count;
}

void meter_await(struct meter *meter, int least)
{
    model_step();
    while (meter->count < least)
        (void)model_sleep(meter, false);
}
