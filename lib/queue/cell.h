/* cell.h: one place in a queue of tasks.
 *
 * A task belongs to whoever empties its cell. A queue's indices only say which cell to try next. So
 * a joiner can take its task out of the middle of any queue, and the queue's own takers later pass
 * over the empty cell.
 *
 * A queued task may end and be freed at any moment, so nobody may read one that lies in a cell. A
 * thread that wants only certain tasks borrows one, which marks the cell, and then keeps it or
 * gives it back. A taker never waits for a borrower: it empties the marked cell and goes on. The
 * borrower then cannot give the task back, and must queue it again. */
#ifndef QUEUE_CELL_H
#define QUEUE_CELL_H

#include "base/work.h"

enum { CELL_IS_BORROWED = 1 };

/* Zeroed is empty. */
struct cell {
    ATOMIC(uintptr_t) word;
};

static inline bool cell_is_empty(struct cell *cell)
{
    return atomic_get(&cell->word, RELAXED) == 0;
}

static inline bool cell_holds(struct cell *cell, const struct work *work)
{
    return (atomic_get(&cell->word, RELAXED) & ~(uintptr_t)CELL_IS_BORROWED) == (uintptr_t)work;
}

static inline struct work *work_of_cell_word(uintptr_t word)
{
    return FAULT_POINT(borrowed, word) & CELL_IS_BORROWED ? NULL : (struct work *)word;
}

/* For the queue's one producer, which has found the cell empty. */
static inline void cell_fill(struct cell *cell, struct work *work, uint32_t position)
{
    atomic_set(&work->position, position, RELAXED);
    /* Release: pairs with cell_take(), cell_claim() and cell_borrow(). */
    atomic_set(&cell->word, (uintptr_t)work, FAULT_POINT(cell_fill, RELEASE));
}

/* NULL if it was empty or borrowed. */
static inline struct work *cell_take(struct cell *cell)
{
    /* Acquire: pairs with cell_fill() and cell_give_back(). */
    return work_of_cell_word(atomic_swap(&cell->word, 0, SEQ_CST));
}

/* Takes this task, if it is there. */
static inline bool cell_claim(struct cell *cell, const struct work *work)
{
    uintptr_t word = (uintptr_t)work;
    /* Acquire: as in cell_take(). */
    return atomic_cas(&cell->word, &word, 0, FAULT_POINT(cell_claim, ACQUIRE));
}

/* Returns the task, for cell_keep or cell_give_back, or NULL. */
static inline struct work *cell_borrow(struct cell *cell)
{
    uintptr_t word = atomic_get(&cell->word, RELAXED);
    struct work *work = work_of_cell_word(word);
    /* Acquire: as in cell_take(). */
    return work && atomic_cas(&cell->word, &word, word | CELL_IS_BORROWED, ACQUIRE) ? work : NULL;
}

static inline void cell_keep(struct cell *cell, const struct work *work)
{
    uintptr_t word = (uintptr_t)work | CELL_IS_BORROWED;
    (void)atomic_cas(&cell->word, &word, 0, RELAXED);
}

/* False if a taker has passed meanwhile, so that the caller must queue the task again. */
static inline bool cell_give_back(struct cell *cell, const struct work *work)
{
    uintptr_t word = (uintptr_t)work | CELL_IS_BORROWED;
    /* Release: pairs with cell_take(), whose caller may free what the borrower has read. */
    return atomic_cas(&cell->word, &word, (uintptr_t)work, FAULT_POINT(cell_return, RELEASE));
}

#endif
