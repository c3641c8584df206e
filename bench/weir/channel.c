/* channel.c: weir on the ping-pong workload: two tasks and a channel each way.
 * In variant "shared" they have share_threads. */
#include "pool.h"

struct match {
    weir_channel *there, *back;
    int64_t rounds, ball;
};

static int serve(void *arg)
{
    struct match *match = arg;
    int64_t ball = 0;
    for (int64_t round = match->rounds; round > 0; round--) {
        VERIFY(weir_channel_send(match->there, &ball, WEIR_FOREVER) == 0);
        VERIFY(weir_channel_receive(match->back, &ball, WEIR_FOREVER) == 0);
    }
    weir_channel_close(match->there);
    match->ball = ball;
    return 0;
}

static int answer(void *arg)
{
    const struct match *match = arg;
    int64_t ball;
    while (weir_channel_receive(match->there, &ball, WEIR_FOREVER) == 0) {
        ball++;
        VERIFY(weir_channel_send(match->back, &ball, WEIR_FOREVER) == 0);
    }
    return 0;
}

/* The server starts its partner, as it does in Go and in Tokio. */
static int start_match(void *match)
{
    weir_task *partner = spawn_as_variant(answer, match);
    serve(match);
    return weir_join(partner);
}

static int64_t play(int64_t rounds)
{
    struct match match = {.rounds = rounds};
    VERIFY(weir_channel_create(&match.there, sizeof match.ball, 1) == 0);
    VERIFY(weir_channel_create(&match.back, sizeof match.ball, 1) == 0);
    VERIFY(weir_join(spawn_as_variant(start_match, &match)) == 0);
    weir_channel_destroy(match.back);
    weir_channel_destroy(match.there);
    return match.ball;
}

static int offer_workloads(void *unused)
{
    (void)unused;
    offer_pingpong(play);
    return 0;
}

int main(int argc, char **argv)
{
    return run_in_pool(harness_begin(argc, argv, "shared"), offer_workloads);
}
