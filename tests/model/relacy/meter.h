/* meter.h: a count that a scenario can read and wait for. It lies outside the memory model, so it
 * neither races nor lends the library an ordering that it lacks. Zeroed is 0. */
#ifndef MODEL_METER_H
#define MODEL_METER_H

struct meter {
    int count;
};

/* Returns the new count. */
int meter_add(struct meter *meter, int amount);
int meter_read(const struct meter *meter);
/* Blocks the whole thread. If the count never gets there, Relacy reports a deadlock. */
void meter_await(struct meter *meter, int least);

#endif
