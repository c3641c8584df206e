/* model.h: what Relacy offers to C. The library and the scenarios stay C, and call these. */
#ifndef MODEL_H
#define MODEL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { MODEL_THREADS = 4 }; /* with the one that runs the scenario */

struct model_site {
    const char *function, *file;
    unsigned line;
};
#define MODEL_HERE ((struct model_site){__func__, __FILE__, __LINE__})

struct model_scenario {
    const char *name;
    void (*run)(void);
    long schedules; /* in a quick run */
};

__attribute__((noreturn)) void model_fail(const char *what, struct model_site site);
#define REQUIRE(condition) ((condition) ? (void)0 : model_fail(#condition, MODEL_HERE))
/* A number below `limit`, which the schedule decides. */
unsigned model_choose(unsigned limit);

/* Atomics. Values are widened to 64 bits, orders are gcc's, and updates return the earlier value.
 */
enum model_update { MODEL_SWAP, MODEL_ADD, MODEL_SUBTRACT, MODEL_OR, MODEL_AND };
uint64_t model_load(const void *address, size_t size, int order, struct model_site site);
void model_store(void *address, size_t size, uint64_t value, int order, struct model_site site);
uint64_t model_update(void *address, size_t size, enum model_update update, uint64_t operand,
                      int order, struct model_site site);
uint64_t model_compare_swap(void *address, size_t size, uint64_t expected, uint64_t value,
                            int order, struct model_site site);
void model_fence(struct model_site site);
/* Orders all that every thread has done before all that any will do. */
void model_fence_all_threads(void);

/* Fails if a plain access races with another. `code` is the instruction to blame. */
void model_access(const void *address, size_t size, bool writes, const void *code);

/* Threads. Starting and joining order memory; nothing else here does. */
struct model_thread *model_start(void *(*run)(void *), void *arg);
void model_join(struct model_thread *thread);
int model_thread_index(void);
/* A point at which another thread may run. */
void model_step(void);
/* Sleeps until model_wake names the same key, or perhaps less. False if it timed out. */
bool model_sleep(const void *key, bool may_time_out);
void model_wake(const void *key, int most);

/* The stand-ins supply these. */
void system_reset(void);
void heap_check_live(const void *address, const void *code);
/* Otherwise membarrier may be refused at any call. */
void kernel_allow_membarrier(void);
/* The clock moves by a tick at each reading, and by the second call. */
void kernel_set_tick(int64_t tick);
void kernel_pass_time(int64_t duration);
/* Otherwise a pool's monitor never starts, so that its timer can hide no lost wake-up. */
void kernel_run_monitor(void);

#ifdef __cplusplus
}
#endif

#endif
