/* board.c: the steps of the protocol in board.h. */
#include "helpers/board.h"

#include "platform/memory.h"

COLD bool board_allocate(struct board *board, size_t workers, size_t shares_size)
{
    size_t claims_size = workers * sizeof(struct claim),
           nodes_size = workers * sizeof(struct tree_node);
    int saved_errno = errno;
    char *memory = allocate_lines(claims_size + nodes_size + shares_size);
    errno = saved_errno;
    if (!memory)
        return false;
    board->claims = (void *)memory;
    board->nodes = (void *)(memory + claims_size);
    board->shares = memory + claims_size + nodes_size;
    for (size_t rank = 0; rank < workers; rank++)
        board->claims[rank].board = board;
    return true;
}

struct board *boards_take(struct board *boards, int workers, size_t shares_size)
{
    for (struct board *board = boards; board < boards + BOARD_COUNT; board++) {
        /* Acquire: pairs with board_give_back(). */
        if (atomic_get(&board->is_in_use, RELAXED) || atomic_swap(&board->is_in_use, true, ACQUIRE))
            continue;
        if (LIKELY(board->claims) || board_allocate(board, (size_t)workers, shares_size))
            return board;
        board_give_back(board);
        break;
    }
    return NULL;
}

void boards_destroy(struct board *boards)
{
    for (int index = 0; boards && index < BOARD_COUNT; index++)
        board_destroy(&boards[index]);
}

void board_give_back(struct board *board)
{
    /* Release: pairs with boards_take(). */
    atomic_set(&board->is_in_use, false, RELEASE);
}

void board_open(struct board *board, struct worker_run audience, int own_holds)
{
    uint64_t round = atomic_get(&board->round, RELAXED) + 1;
    atomic_set(&board->holds, (unsigned)own_holds + tree_root_count(audience.count), RELAXED);
    /* Release: these pair with board_audience() and board_round(). */
    atomic_set(&board->audience, worker_run_pack(audience) | (round & RUN_FIELD_MASK), RELEASE);
    atomic_set(&board->round, round, RELEASE);
}

struct worker_run board_audience(struct board *board, uint64_t round)
{
    /* Acquire: pairs with board_open(). If the round is the same afterwards, this is its audience
     * or the next one's, and the low bits tell which. */
    uint64_t packed = atomic_get(&board->audience, ACQUIRE);
    bool is_stale = FAULT_POINT(audience_round, (packed ^ round) & RUN_FIELD_MASK) ||
                    board_round(board) != round;
    return worker_run_unpack(is_stale ? 0 : packed);
}

static int audience_rank_of(struct worker_run run, int worker)
{
    int rank = worker >= run.first ? worker - run.first : worker + run.span - run.first;
    return worker < run.span && rank < run.count ? rank : -1;
}

int board_rank_of(struct board *board, uint64_t round, int worker)
{
    int rank = audience_rank_of(board_audience(board, round), worker);
    return rank > 0 && board_claim_is_open(board, round, rank) ? rank : -1;
}

bool boards_call_worker(struct board *boards, int worker)
{
    for (struct board *board = boards; board < boards + BOARD_COUNT; board++) {
        if (board_rank_of(board, board_round(board), worker) >= 0)
            return true;
    }
    return false;
}

bool boards_include_worker(struct board *boards, int worker)
{
    for (struct board *board = boards; board < boards + BOARD_COUNT; board++) {
        if (audience_rank_of(board_audience(board, board_round(board)), worker) > 0 &&
            atomic_get(&board->is_in_use, RELAXED))
            return true;
    }
    return false;
}

/* Relaxed: the round's opening follows all that the claim's earlier holders did. */
static bool board_close_claim(struct board *board, uint64_t round, int rank, bool takes)
{
    ATOMIC(uint64_t) *word = &board->claims[rank].word;
    uint64_t seen = atomic_get(word, RELAXED);
    while (seen < 2 * round) {
        if (atomic_cas(word, &seen, 2 * round + takes, RELAXED))
            return true;
    }
    return false;
}

bool board_take_claim(struct board *board, uint64_t round, int rank)
{
    return board_close_claim(board, round, rank, true);
}

bool board_revoke_claim(struct board *board, uint64_t round, int rank)
{
    return board_close_claim(board, round, rank, false);
}

bool board_take_revoked_claim(struct board *board, uint64_t round, int rank)
{
    uint64_t revoked = 2 * round;
    return atomic_cas(&board->claims[rank].word, &revoked, revoked + 1, RELAXED);
}
