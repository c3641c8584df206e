/* room.h: the zeroed words that end a public struct, and that later releases turn into fields. */
#ifndef BASE_ROOM_H
#define BASE_ROOM_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

static inline bool words_are_zero(const uint64_t *words, size_t count)
{
    uint64_t bits = 0;
    for (size_t index = 0; index < count; index++)
        bits |= words[index];
    return bits == 0;
}

/* False if the program asks for something that only a later release can do. */
#define ROOM_IS_ZERO(options)                                                                      \
    words_are_zero((options)->room_, sizeof(options)->room_ / sizeof(uint64_t))

#endif
