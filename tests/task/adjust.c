/* adjust.c: changing a group's limit or rate while it runs. */
#include "process.h"

#include <math.h>

/* So slow that no test sees a second start. */
#define CRAWL 1e-3

enum { MEMBERS = 8 };

typedef struct {
    weir_pool *pool;
    weir_group *group;
    weir_semaphore *exit;
    counter started;
} hall;

static hall open_hall(int workers, weir_group_options options)
{
    options.pool = make_pool(workers);
    return (hall){options.pool, make_group(options), .exit = make_semaphore(0)};
}

static int stay_until_let_out(void *arg)
{
    hall *room = arg;
    count_up(&room->started);
    return acquire_permit(room->exit);
}

static void admit(hall *room, int count)
{
    spawn_members(room->group, count, stay_until_let_out, room);
}

static void expect_started(hall *room, int count)
{
    hold_until_count(&room->started, count);
    hold_for(WEIR_MS(2));
    CHECK_EQ(count_of(&room->started), count);
}

static void close_hall(hall *room)
{
    release_permits(room->exit, count_of(&room->started));
    CHECK_EQ(weir_group_destroy(room->group), 0);
    weir_semaphore_destroy(room->exit);
    destroy_pool(room->pool);
}

POOL_TEST(set_limit, a_higher_one_starts_members_at_once_and_0_starts_all)
{
    hall room = open_hall(workers, (weir_group_options){.limit = 1});
    admit(&room, MEMBERS);
    expect_started(&room, 1);
    CHECK_EQ(weir_group_set_limit(room.group, 4), 0);
    expect_started(&room, 4);
    CHECK_EQ(weir_group_set_limit(room.group, 0), 0);
    expect_started(&room, MEMBERS);
    close_hall(&room);
}

POOL_TEST(set_limit, a_lower_one_starts_none_until_enough_have_ended)
{
    hall room = open_hall(workers, (weir_group_options){.limit = 4});
    admit(&room, 6);
    expect_started(&room, 4);
    CHECK_EQ(weir_group_set_limit(room.group, 2), 0);
    release_permits(room.exit, 2);
    while (stats_of(room.pool).completed < 2)
        hold_briefly();
    expect_started(&room, 4);
    for (int started = 5; started <= 6; started++) {
        weir_semaphore_release(room.exit);
        expect_started(&room, started);
    }
    close_hall(&room);
}

POOL_TEST(set_limit, binds_a_group_that_had_only_a_rate)
{
    hall room = open_hall(workers, (weir_group_options){.rate = 1e9});
    CHECK_EQ(weir_group_set_limit(room.group, 2), 0);
    admit(&room, 3);
    expect_started(&room, 2);
    weir_semaphore_release(room.exit);
    expect_started(&room, 3);
    close_hall(&room);
}

POOL_TEST(set_rate, a_higher_one_cuts_the_wait_for_the_next_start_short)
{
    static const double rates[] = {1e4, 0};
    for (int i = 0; i < LENGTH_OF(rates); i++) {
        hall room = open_hall(workers, (weir_group_options){.rate = CRAWL});
        admit(&room, MEMBERS);
        expect_started(&room, 1);
        CHECK_EQ(weir_group_set_rate(room.group, rates[i]), 0);
        expect_started(&room, MEMBERS);
        close_hall(&room);
    }
}

POOL_TEST(set_rate, a_lower_one_spaces_the_next_start_from_the_last)
{
    hall room = open_hall(workers, (weir_group_options){.rate = 1e4});
    admit(&room, 2);
    expect_started(&room, 2);
    CHECK_EQ(weir_group_set_rate(room.group, CRAWL), 0);
    admit(&room, 1);
    expect_started(&room, 2);
    CHECK_EQ(weir_group_set_rate(room.group, 1e4), 0);
    expect_started(&room, 3);
    close_hall(&room);
}

POOL_TEST(set_rate, binds_a_group_that_had_only_a_limit)
{
    hall room = open_hall(workers, (weir_group_options){.limit = MEMBERS});
    CHECK_EQ(weir_group_set_rate(room.group, CRAWL), 0);
    admit(&room, MEMBERS);
    expect_started(&room, 1);
    CHECK_EQ(weir_group_set_rate(room.group, 0), 0);
    expect_started(&room, MEMBERS);
    close_hall(&room);
}

static int admit_one(void *room)
{
    admit(room, 1);
    return 0;
}

static void free_waiting_spawners(int workers, weir_group_options options)
{
    outside_thread spawners[3];
    hall room = open_hall(workers, options);
    admit(&room, 1);
    hold_until_open(&room.started);
    admit(&room, options.backlog == 1);
    for (int i = 0; i < LENGTH_OF(spawners); i++) {
        start_blocked_thread(&spawners[i], admit_one, &room);
        CHECK(!is_open(&spawners[i].ended));
    }
    CHECK_EQ(options.limit ? weir_group_set_limit(room.group, MEMBERS)
                           : weir_group_set_rate(room.group, 1e4),
             0);
    for (int i = 0; i < LENGTH_OF(spawners); i++)
        CHECK_EQ(join_thread(&spawners[i]), 0);
    expect_started(&room, 1 + (options.backlog == 1) + LENGTH_OF(spawners));
    close_hall(&room);
}

POOL_TEST(set_limit, a_higher_one_frees_spawners_that_wait)
{
    free_waiting_spawners(workers, (weir_group_options){.limit = 1, .backlog = 1});
    free_waiting_spawners(workers, (weir_group_options){.limit = 1, .backlog = WEIR_NONE});
}

POOL_TEST(set_rate, a_higher_one_frees_spawners_that_wait)
{
    free_waiting_spawners(workers, (weir_group_options){.rate = CRAWL, .backlog = 1});
    free_waiting_spawners(workers, (weir_group_options){.rate = CRAWL, .backlog = WEIR_NONE});
}

typedef struct {
    weir_group *group;
    counter started;
    latch is_lowered;
} crawl;

/* With a limit of 1, a member that was held back would be waiting for itself. */
static int spawn_past_the_overdraft(void *arg)
{
    crawl *walk = arg;
    count_up(&walk->started);
    await_count(&walk->started, 2);
    spawn_members(walk->group, 100, succeed, NULL);
    return 0;
}

static int keep_a_place(void *arg)
{
    crawl *walk = arg;
    count_up(&walk->started);
    hold_until_open(&walk->is_lowered);
    return 0;
}

POOL_TEST(set_limit, a_lower_one_frees_a_member_that_is_held_in_what_is_now_the_only_place)
{
    weir_pool *pool = make_pool_with((weir_pool_options){.workers = workers, .overdraft = 1});
    crawl walk = {.group =
                      make_group((weir_group_options){.pool = pool, .limit = 2, .backlog = 1})};
    spawn_members(walk.group, 1, keep_a_place, &walk);
    hold_until_open(&walk.started);
    spawn_members(walk.group, 1, spawn_past_the_overdraft, &walk);
    hold_until_count(&walk.started, 2);
    hold_until_suspended(pool, 1);
    CHECK_EQ(weir_group_set_limit(walk.group, 1), 0);
    open_latch(&walk.is_lowered);
    CHECK_EQ(weir_group_destroy(walk.group), 0);
    destroy_pool(pool);
}

TEST(set_limit, it_and_set_rate_refuse_bad_arguments_and_change_nothing)
{
    hall room = open_hall(2, (weir_group_options){.limit = 1});
    weir_group *plain = make_group((weir_group_options){.pool = room.pool});
    CHECK(weir_group_set_limit(NULL, 1) == -EINVAL && weir_group_set_rate(NULL, 1) == -EINVAL);
    CHECK(weir_group_set_limit(plain, 1) == -EINVAL && weir_group_set_rate(plain, 1) == -EINVAL);
    CHECK_EQ(weir_group_destroy(plain), 0);
    CHECK_EQ(weir_group_set_limit(room.group, -1), -EINVAL);
    CHECK_EQ(weir_group_set_rate(room.group, -1), -EINVAL);
    CHECK_EQ(weir_group_set_rate(room.group, NAN), -EINVAL);
    admit(&room, 2);
    expect_started(&room, 1);
    weir_semaphore_release(room.exit);
    expect_started(&room, 2);
    close_hall(&room);
}
