/* sha1.h: SHA-1 (FIPS 180-4) of a message that fits in one block. */
#ifndef BENCH_SHA1_H
#define BENCH_SHA1_H

#include <stdint.h>
#include <string.h>

static inline uint32_t rotate_left(uint32_t word, int bits)
{
    return word << bits | word >> (32 - bits);
}

/* A round's function of three working variables, plus its constant. */
static inline uint32_t sha1_mix(int round, uint32_t b, uint32_t c, uint32_t d)
{
    if (round < 20)
        return ((b & c) ^ (~b & d)) + 0x5a827999;
    if (round < 40)
        return (b ^ c ^ d) + 0x6ed9eba1;
    if (round < 60)
        return ((b & c) ^ (b & d) ^ (c & d)) + 0x8f1bbcdc;
    return (b ^ c ^ d) + 0xca62c1d6;
}

/* The message, of at most 13 words, and the digest are both in big-endian words. */
static inline void sha1(const uint32_t *message, unsigned words, uint32_t digest[5])
{
    static const uint32_t initial[5] = {0x67452301, 0xefcdab89, 0x98badcfe, 0x10325476, 0xc3d2e1f0};
    uint32_t schedule[16] = {0};
    memcpy(schedule, message, words * sizeof *message);
    schedule[words] = 0x80000000;
    schedule[15] = words * 32;

    uint32_t a = initial[0], b = initial[1], c = initial[2], d = initial[3], e = initial[4];
#pragma GCC unroll 80
    for (int round = 0; round < 80; round++) {
        uint32_t *word = &schedule[round % 16];
        if (round >= 16)
            *word = rotate_left(schedule[(round - 3) % 16] ^ schedule[(round - 8) % 16] ^
                                    schedule[(round - 14) % 16] ^ *word,
                                1);
        uint32_t next = rotate_left(a, 5) + sha1_mix(round, b, c, d) + e + *word;
        e = d;
        d = c;
        c = rotate_left(b, 30);
        b = a;
        a = next;
    }
    const uint32_t last[5] = {a, b, c, d, e};
    for (int i = 0; i < 5; i++)
        digest[i] = initial[i] + last[i];
}

#endif
