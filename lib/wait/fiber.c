/* fiber.c: carves fibers out of arenas. A fiber's record sits at the top of its own stack, in the
 * one page that a suspended task usually needs. */
#include "wait/fiber.h"

#include "platform/clock.h"
#include "platform/compiler.h"
#include "platform/stack.h"
#include "platform/vitals.h"

#include <stdint.h>
#include <stdlib.h>

enum { FIBER_RECORD_SIZE = (sizeof(struct fiber) + 63) / 64 * 64 };

/* A shared thread needs two to suspend a job, and an arena has a bit of one word for each. */
enum { ARENA_FEWEST_STACKS = 2, ARENA_MOST_STACKS = 64 };

struct arena {
    struct link link;
    char *mapping;
    size_t stacks, used;
    uint64_t free, guarded; /* a bit for each stack */
};

static size_t fibers_stride(const struct fibers *fibers)
{
    return STACK_GUARD_SIZE + fibers->stack_size;
}

static struct arena *arena_create(struct fibers *fibers)
{
    struct arena *arena = calloc(1, sizeof *arena);
    if (!arena)
        return NULL;
    size_t wanted = MAXIMUM(fibers->mapped_stacks, (size_t)ARENA_FEWEST_STACKS);
    for (arena->stacks = MINIMUM(wanted, (size_t)ARENA_MOST_STACKS); arena->stacks > 0;
         arena->stacks /= 2) {
        arena->mapping = stack_map(arena->stacks * fibers_stride(fibers));
        if (arena->mapping) {
            arena->free = UINT64_MAX >> (ARENA_MOST_STACKS - arena->stacks);
            fibers->mapped_stacks += arena->stacks;
            list_append(&fibers->open_arenas, &arena->link);
            return arena;
        }
    }
    free(arena);
    return NULL;
}

static void arena_destroy(struct fibers *fibers, struct arena *arena)
{
    list_remove(&fibers->open_arenas, &arena->link);
    fibers->mapped_stacks -= arena->stacks;
    stack_unmap(arena->mapping, arena->stacks * fibers_stride(fibers),
                (size_t)__builtin_popcountll(arena->guarded));
    free(arena);
}

static bool arena_guard(struct fibers *fibers, struct arena *arena, size_t index)
{
    uint64_t bit = UINT64_C(1) << index;
    if (!(arena->guarded & bit) && !stack_guard(arena->mapping + index * fibers_stride(fibers)))
        return false;
    arena->guarded |= bit;
    return true;
}

bool fibers_map(struct fibers *fibers, size_t stack_size, void (*entry)(struct coroutine *self))
{
    if (fibers->mapped_stacks > 0)
        return true;
    fibers->stack_size =
        stack_round_to_pages(stack_size + stack_size / FIBER_HEADROOM_DIVISOR + FIBER_OVERHEAD);
    fibers->entry = entry;
    struct arena *arena = arena_create(fibers);
    /* So that the first two fibers cannot fail. */
    if (arena && arena->stacks == ARENA_FEWEST_STACKS && arena_guard(fibers, arena, 0) &&
        arena_guard(fibers, arena, 1))
        return true;
    fibers_destroy(fibers);
    return false;
}

void fibers_destroy(struct fibers *fibers)
{
    for (struct link *link = fibers->open_arenas.first, *next; link; link = next) {
        next = link->next;
        arena_destroy(fibers, CONTAINER_OF(link, struct arena, link));
    }
}

void fibers_adopt_thread(struct fibers *fibers, char *bottom, char *top)
{
    struct fiber *own = fibers->current = &fibers->own;
    coroutine_adopt_thread(&own->coroutine);
    own->bottom = bottom;
    own->top = top;
    if (!fibers->all.first)
        list_append(&fibers->all, &own->link);
}

static void fibers_unlist_idle(struct fibers *fibers, struct fiber **place)
{
    *place = (*place)->next;
    fibers->idle_count--;
}

void fibers_return_to_own(struct fibers *fibers)
{
    struct fiber **place = &fibers->idle;
    while (*place != &fibers->own)
        place = &(*place)->next;
    fibers_unlist_idle(fibers, place);
    fibers_push_idle(fibers, fibers->current);
    fibers_switch(fibers, &fibers->own);
}

bool fibers_add_idle(struct fibers *fibers)
{
    struct link *open = fibers->open_arenas.first;
    struct arena *arena = open ? CONTAINER_OF(open, struct arena, link) : arena_create(fibers);
    if (!arena)
        return false;
    size_t index = (size_t)__builtin_ctzll(arena->free);
    if (!arena_guard(fibers, arena, index))
        return false;
    arena->free &= arena->free - 1;
    if (++arena->used == arena->stacks) {
        list_remove(&fibers->open_arenas, &arena->link);
        list_append(&fibers->full_arenas, &arena->link);
    }

    char *bottom = arena->mapping + index * fibers_stride(fibers) + STACK_GUARD_SIZE;
    size_t size = fibers->stack_size - FIBER_RECORD_SIZE;
    struct fiber *fiber = (struct fiber *)(void *)(bottom + size);
    *fiber = (struct fiber){
        .arena = arena, .bottom = bottom, .top = (char *)fiber, .floor = (char *)fiber};
    fibers->count++;
    coroutine_create(&fiber->coroutine, bottom, size, fibers->entry);
    list_append(&fibers->all, &fiber->link);
    fibers_push_idle(fibers, fiber);
    return true;
}

static void fiber_destroy(struct fibers *fibers, struct fiber *fiber)
{
    struct arena *arena = fiber->arena;
    size_t index = (size_t)((char *)fiber - arena->mapping) / fibers_stride(fibers);
    list_remove(&fibers->all, &fiber->link);
    fibers->count--;
    coroutine_destroy(&fiber->coroutine);
    if (arena->used-- == arena->stacks) {
        list_remove(&fibers->full_arenas, &arena->link);
        list_append(&fibers->open_arenas, &arena->link);
    }
    arena->free |= UINT64_C(1) << index;
    if (arena->used == 0)
        arena_destroy(fibers, arena);
    else
        stack_discard(arena->mapping + index * fibers_stride(fibers) + STACK_GUARD_SIZE,
                      fibers->stack_size);
}

bool fibers_drop_idle(struct fibers *fibers)
{
    struct fiber **place = fibers->idle == &fibers->own ? &fibers->own.next : &fibers->idle;
    struct fiber *fiber = *place;
    if (!fiber)
        return false;
    fibers_unlist_idle(fibers, place);
    fiber_destroy(fibers, fiber);
    return true;
}

/* Nothing cheap says how deep a stack has been, but each page of it was faulted in by this thread.
 */
static bool fibers_may_have_grown(const struct fibers *fibers)
{
    size_t pages = (size_t)(vitals_own_page_faults() - fibers->page_faults_at_trim);
    return pages << SMALL_PAGE_SHIFT > THREAD_STACK_OVERHEAD + FIBER_OVERHEAD * fibers->count;
}

static void fiber_discard_dead_frames(struct fibers *fibers, struct fiber *fiber, bool has_grown)
{
    /* That of the thread's own stack may lie inside a page. */
    char *bottom = fiber->bottom + -(uintptr_t)fiber->bottom % stack_round_to_pages(1);
    size_t live = (size_t)(fiber->top - fiber->floor), below = (size_t)(fiber->floor - bottom);
    size_t margin = 2 * stack_round_to_pages(FIBER_OVERHEAD);
    bool discards = has_grown || fiber->kept > live + margin;
    if (discards && below > margin)
        stack_discard(bottom, stack_round_to_pages(below - margin));
    fiber->kept = discards ? live : MAXIMUM(fiber->kept, live);
    fibers->has_kept_deep_frames |= fiber->kept > margin;
}

static void fibers_discard_dead_frames(struct fibers *fibers)
{
    bool has_grown = fibers_may_have_grown(fibers);
    if (!has_grown && !fibers->has_kept_deep_frames)
        return;
    fibers->current->floor = __builtin_frame_address(0);
    fibers->has_kept_deep_frames = false;
    for (struct link *link = fibers->all.first; link; link = link->next)
        fiber_discard_dead_frames(fibers, CONTAINER_OF(link, struct fiber, link), has_grown);
    if (has_grown)
        fibers->page_faults_at_trim = vitals_own_page_faults();
}

static COLD weir_time fibers_trim_now(struct fibers *fibers)
{
    /* A few at a time, so that a wait that ends meanwhile is not kept waiting. */
    for (int dropped = 0; fibers->idle_count > ARENA_FEWEST_STACKS; dropped++) {
        if (dropped == BATCH_MOST)
            return fibers->trim_due;
        (void)fibers_drop_idle(fibers);
    }
    fibers_discard_dead_frames(fibers);
    fibers->trim_due = 0;
    return WEIR_FOREVER;
}

weir_time fibers_trim(struct fibers *fibers)
{
    if (!fibers->trim_due) {
        /* Asking is a system call, so a thread that parks often just assumes that they have. */
        bool parks_often = !rough_elapsed(fibers->last_look, clock_rough(), TIME_SLICE);
        fibers->last_look = clock_rough();
        if (fibers->idle_count <= ARENA_FEWEST_STACKS && !fibers->has_kept_deep_frames &&
            !parks_often && !fibers_may_have_grown(fibers))
            return WEIR_FOREVER;
        fibers->trim_due = deadline_after(BURST_TIME);
    }
    return deadline_has_passed(fibers->trim_due) ? fibers_trim_now(fibers) : fibers->trim_due;
}
