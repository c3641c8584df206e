/* kernels.h: the work that runtimes' own recursions and tasks call. */
#ifndef BENCH_KERNELS_H
#define BENCH_KERNELS_H

#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { QUEENS_MAX = 14, SKYNET_FANOUT = 10 };

struct board {
    signed char size, rows; /* queens stand in the first `rows` rows */
    signed char columns[QUEENS_MAX];
};

static inline bool board_is_safe(const struct board *board, int column)
{
    for (int row = 0; row < board->rows; row++) {
        int across = board->columns[row] - column, down = board->rows - row;
        if (across == 0 || across == down || across == -down)
            return false;
    }
    return true;
}

static inline struct board board_with_queen(const struct board *board, int column)
{
    struct board next = *board;
    next.columns[next.rows++] = (signed char)column;
    return next;
}

/* Advances a 64-bit linear congruential generator. */
static inline uint64_t next_random(uint64_t state)
{
    return state * 6364136223846793005ULL + 1442695040888963407ULL;
}

enum { STEPS_IN_MICROSECOND = 1100 }; /* roughly */

/* A fixed amount of work that touches no memory. */
void compute_steps(int steps);

/* The body of the even loops, of about 5 ns. It counts its own visits. */
static inline void churn_item(uint32_t *visits, int64_t index)
{
    enum { CHURN_STEPS = 12 };
    uint64_t state = (uint64_t)index;
    for (int i = 0; i < CHURN_STEPS; i++) {
        state = next_random(state);
        __asm__ volatile("" : "+r"(state)); /* keeps every step */
    }
    visits[index]++;
}

struct uts_node {
    uint32_t digest[5];
    int depth;
    int children;
};

void uts_child(const struct uts_node *parent, int index, struct uts_node *child);

/* Alone on its cache line, and on the one that is fetched with it. */
extern struct task_counter {
    __attribute__((aligned(128))) int64_t value;
} tasks_counted;

/* Returns how many have been counted, this one included. */
static inline int64_t count_task(void)
{
    return __atomic_add_fetch(&tasks_counted.value, 1, __ATOMIC_RELAXED);
}

struct cargo {
    unsigned char bytes[1024]; /* all 0 */
};

static inline void unload_cargo(const struct cargo *cargo)
{
    if (cargo->bytes[0] == cargo->bytes[sizeof cargo->bytes - 1])
        count_task();
}

/* Computes until this thread has had that much CPU time. */
void burn_cpu(int64_t nanoseconds);

#ifdef __cplusplus
}
#endif

#endif
