/* random.h: a small seeded generator (SplitMix64), the same on every machine. */
#ifndef PROGRAM_RANDOM_H
#define PROGRAM_RANDOM_H

#include <stdbool.h>
#include <stdint.h>

struct random {
    uint64_t state;
};

static inline uint64_t random_next(struct random *random)
{
    uint64_t bits = random->state += UINT64_C(0x9E3779B97F4A7C15);
    bits = (bits ^ (bits >> 30)) * UINT64_C(0xBF58476D1CE4E5B9);
    bits = (bits ^ (bits >> 27)) * UINT64_C(0x94D049BB133111EB);
    return bits ^ (bits >> 31);
}

/* Both ends are included. */
static inline int random_between(struct random *random, int least, int most)
{
    return least + (int)((random_next(random) >> 32) * (uint64_t)(most - least + 1) >> 32);
}

static inline bool random_one_in(struct random *random, int odds)
{
    return random_between(random, 1, odds) == 1;
}

/* From 2^least up to 2^(most + 1), with each power of two as likely as the next. */
static inline int64_t random_scale(struct random *random, int least, int most)
{
    int64_t power = INT64_C(1) << random_between(random, least, most);
    return power + (int64_t)(random_next(random) & (uint64_t)(power - 1));
}

#endif
