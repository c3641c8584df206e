/* board.c: each claim of each round is done once, with what the caller wrote for that round, and
 * the caller sees all of it. A worker may come at any time, even rounds late. */
#include "helpers/board.h"

#include "scenario.h"

enum { RANKS = 6, ROUNDS = 3, OWN_HOLD = 100, CELLS = 6 };

static struct board boards[BOARD_COUNT];
static struct {
    uint64_t round;
    int count, visits[RANKS];
} work;

static void do_claim(uint64_t round, int rank)
{
    REQUIRE(work.round == round && rank < work.count && work.visits[rank]++ == 0);
    if (board_report(boards, work.count, rank))
        (void)atomic_sub(&boards->holds, 1, RELEASE);
}

static void run_round(uint64_t round, int count)
{
    struct board *board = boards_take(boards, RANKS, 0);
    REQUIRE(board == boards);
    work.round = round;
    work.count = count;
    board_open(board, (struct worker_run){0, count, RANKS}, OWN_HOLD);
    do_claim(round, 0);
    for (int rank = 1; rank < count; rank++) {
        if (board_revoke_claim(board, round, rank))
            do_claim(round, rank);
    }
    while (atomic_get(&board->holds, ACQUIRE) != OWN_HOLD)
        cpu_relax();
    for (int rank = 0; rank < count; rank++)
        REQUIRE(work.visits[rank]-- == 1);
    board_give_back(board);
}

/* The larger rounds have a tree, and ranks that the smaller lack. */
static void *call(void *unused)
{
    for (uint64_t round = 1; round <= ROUNDS; round++)
        run_round(round, model_choose(2) ? RANKS : 2);
    return unused;
}

static void *answer(void *unused)
{
    for (int look = 0; look < 2 * ROUNDS; look++) {
        uint64_t round = board_round(boards);
        int rank = board_rank_of(boards, round, 1 + (int)model_choose(RANKS - 1));
        if (rank >= 0 && board_take_claim(boards, round, rank))
            do_claim(round, rank);
    }
    return unused;
}

SCENARIO(board_gives_each_claim_to_one_thread, 5000)
{
    IN_PARALLEL(call, answer, answer);
    boards_destroy(boards);
}

static int add_one(int64_t index, void *cells)
{
    ((int *)cells)[index]++;
    return 0;
}

/* The second loop takes the stack and the board that the first one's lanes may still look at. */
SCENARIO(board_carries_loop_after_loop, 500)
{
    static int cells[CELLS];
    weir_pool *pool = pool_of(3, 0);
    for (int done = 1; done <= 2; done++) {
        REQUIRE(weir_for(0, CELLS, add_one, cells, &(weir_for_options){.pool = pool}) == 0);
        for (int index = 0; index < CELLS; index++)
            REQUIRE(cells[index] == done);
    }
    REQUIRE(weir_pool_destroy(pool) == 0);
}
