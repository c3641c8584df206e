/* caches.c: charges for each access to memory, by which CPUs hold the cache line.
 *
 * An atomic operation arrives as a step. A plain access arrives through a hook that the compiler
 * adds under -fsanitize=thread. Both take effect at once, and whoever reads the result pays for
 * waiting until the writer would have been done. */
#include "scale/model.h"

#include "simulator/memory.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum {
    /* Hits stand in for the instructions around them too. */
    HITS_PER_NANOSECOND = 3,
    LOCKED_INSTRUCTION = 5,
    CLOCK_READING = 10,
    PAUSE_INSTRUCTION = 25,
    NOBODY = 0,
    SITES = 1 << 13,
    SITES_SHOWN = 25
};

/* The program is not position-independent, so its variables and the heap lie below this. */
#define STATIC_BYTES ((uintptr_t)1 << 30)
#define STACK_BYTES ((uintptr_t)MOST_STACKS * STACK_STRIDE)
#define CALLER __builtin_return_address(0)

static struct line {
    weir_time busy_until;
    weir_time prefetched_at; /* when the last prefetch of it arrives; any hit waits for that */
    int writer;              /* one more than the CPU that has the only copy, or NOBODY */
    uint64_t holders[MOST_CPUS / 64];
} * lines;

static struct site {
    const void *code;
    int64_t transfers;
    weir_time waited;
} sites[SITES];

void caches_boot(void)
{
    lines = mmap(NULL, (STATIC_BYTES + STACK_BYTES) / CACHE_LINE * sizeof *lines,
                 PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (lines == MAP_FAILED)
        fail("the system has no address space for the model's caches");
}

/* NULL for the real thread's own variables, of which each modelled thread would have a copy. */
static struct line *line_of(const void *address)
{
    uintptr_t offset = (uintptr_t)address - (uintptr_t)stacks;
    if (offset < STACK_BYTES)
        return &lines[(STATIC_BYTES + offset) / CACHE_LINE];
    return (uintptr_t)address < STATIC_BYTES ? &lines[(uintptr_t)address / CACHE_LINE] : NULL;
}

static void blame(const void *code, weir_time waited)
{
    uintptr_t slot = (uintptr_t)code % SITES;
    while (sites[slot].code && sites[slot].code != code)
        slot = (slot + 1) % SITES;
    sites[slot] = (struct site){code, sites[slot].transfers + 1, sites[slot].waited + waited};
}

/* Gives the running CPU the line from `done` on. Writes, and the first read after one, get it in
 * turn. Further reads overlap. */
static void line_grant(struct line *line, bool writes, weir_time done)
{
    if (writes || line->writer != NOBODY)
        line->busy_until = done;
    if (writes)
        memset(line->holders, 0, sizeof line->holders);
    line->writer = writes ? running->cpu + 1 : NOBODY;
    line->holders[running->cpu / 64] |= UINT64_C(1) << running->cpu % 64;
    traffic.transfers++;
}

static NOINLINE void transfer(struct line *line, bool writes, const void *code)
{
    weir_time done = MAXIMUM(machine.now, line->busy_until) + prices.transfer;
    /* Stores wait in a buffer and fetch their lines together, but take effect in order. */
    if (writes)
        done = running->stores_done = MAXIMUM(done, running->stores_done);
    line_grant(line, writes, done);
    blame(code, done - machine.now);
    machine.now = writes ? MAXIMUM(machine.now, done - prices.store_buffer) : done;
}

static ALWAYS_INLINE bool line_is_missing(const struct line *line, bool writes)
{
    unsigned cpu = (unsigned)running->cpu;
    return writes ? line->writer != running->cpu + 1 : !(line->holders[cpu / 64] >> cpu % 64 & 1);
}

/* It takes as long as any transfer, but the thread runs on until it uses the line. */
void simulator_prefetch(const void *address, bool writes)
{
    struct line *line = running ? line_of(address) : NULL;
    if (line && line_is_missing(line, writes)) {
        line->prefetched_at = MAXIMUM(machine.now, line->busy_until) + prices.transfer;
        line_grant(line, writes, line->prefetched_at);
    }
}

static ALWAYS_INLINE void touch(const void *address, bool writes, const void *code)
{
    static int hits;
    struct line *line = running ? line_of(address) : NULL;
    if (!line)
        return;
    if (line_is_missing(line, writes)) {
        transfer(line, writes, code);
    } else if (machine.now < line->prefetched_at) {
        machine.now = line->prefetched_at;
    } else if (++hits == HITS_PER_NANOSECOND) {
        hits = 0;
        machine.now++;
    }
    if (writes && line->busy_until < running->stores_done)
        line->busy_until = running->stores_done;
}

/* The access itself follows, through a hook. A step with no address reads the clock. */
void simulator_step(const void *address, unsigned site, const char *function)
{
    (void)site;
    (void)function;
    if (running)
        spend(address ? 0 : CLOCK_READING);
}

void simulator_step_to_write(const void *address, bool is_locked)
{
    if (!running)
        return;
    catch_up();
    touch(address, true, CALLER);
    if (is_locked)
        atomic_fence();
}

void atomic_fence(void)
{
    if (running)
        machine.now = MAXIMUM(machine.now, running->stores_done) + LOCKED_INSTRUCTION;
}

void cpu_relax(void)
{
    machine.now += PAUSE_INSTRUCTION;
}

#define HOOK(name, writes)                                                                         \
    void name(const void *address);                                                                \
    void name(const void *address)                                                                 \
    {                                                                                              \
        touch(address, writes, CALLER);                                                            \
    }
#define HOOKS(size) HOOK(__tsan_read##size, false) HOOK(__tsan_write##size, true)
#define RANGE_HOOK(name, writes)                                                                   \
    void name(const char *address, size_t size);                                                   \
    void name(const char *address, size_t size)                                                    \
    {                                                                                              \
        for (size_t offset = 0; offset < size; offset += CACHE_LINE)                               \
            touch(address + offset, writes, CALLER);                                               \
        touch(address + size - 1, writes, CALLER);                                                 \
    }
#define EMPTY_HOOK(name)                                                                           \
    void name(void);                                                                               \
    void name(void)                                                                                \
    {                                                                                              \
    }

HOOKS(1)
HOOKS(2)
HOOKS(4)
HOOKS(8)
HOOKS(16)
RANGE_HOOK(__tsan_read_range, false)
RANGE_HOOK(__tsan_write_range, true)
EMPTY_HOOK(__tsan_init)
EMPTY_HOOK(__tsan_atomic_signal_fence)

void host_clear_profile(void)
{
    memset(sites, 0, sizeof sites);
}

static int compare_sites(const void *left, const void *right)
{
    const struct site *a = left, *b = right;
    return (a->waited < b->waited) - (a->waited > b->waited);
}

/* tools/scale turns the addresses into lines of source. */
void host_print_profile(void)
{
    qsort(sites, SITES, sizeof *sites, compare_sites);
    for (const struct site *site = sites; site < sites + SITES_SHOWN && site->code; site++)
        printf("%9.1f us in %7lld transfers at %p\n", (double)site->waited / 1e3,
               (long long)site->transfers, (const void *)((const char *)site->code - 1));
}
