/* ready_set.c: the set at each size where it gains a level. */
#include "graph/ready_set.h"
#include "fixtures.h"

#include <stdlib.h>

TEST(ready_set, ranks_come_out_lowest_first_and_leave_it_empty)
{
    static const uint32_t sizes[] = {1, 64, 65, 4096, 4097, 262144, 262145, WEIR_MAX_NODES};
    for (int i = 0; i < LENGTH_OF(sizes); i++) {
        uint32_t size = sizes[i], stride = size / 100 + 1, lowest = (size - 1) % stride;
        struct ready_shape shape = ready_shape_for(size);
        ready_word *set = calloc(shape.words, sizeof *set);
        CHECK(set != NULL);
        for (int64_t rank = size - 1; rank >= 0; rank -= stride)
            ready_add(&shape, set, (uint32_t)rank / READY_FAN_OUT, ready_bit((uint32_t)rank));
        for (uint32_t rank = lowest; rank < size; rank += stride) {
            CHECK_EQ(ready_take_first(&shape, set), rank);
            CHECK(!ready_take(&shape, set, rank));
        }
        CHECK_EQ(ready_first(&shape, set), NO_RANK);
        for (uint32_t word = 0; word < shape.words; word++)
            CHECK_EQ(set[word], 0);
        free(set);
    }
}
