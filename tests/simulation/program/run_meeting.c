/* run_meeting.c: work that keeps its threads until all of it has started. No owner gets round to
 * running it late, so a worker that sleeps through it shows as a hang. */
#include "program/run.h"

struct gathering {
    const struct round *round;
    atomic_int arrived, thefts;
};

static int attend(void *arg)
{
    struct gathering *gathering = arg;
    host_raise(&gathering->arrived);
    host_await(&gathering->arrived, gathering->round->attendance);
    return 0;
}

static int attend_as_body(int64_t index, void *arg)
{
    (void)index;
    return arg ? attend(arg) : 0;
}

static int meet_as_bodies(void *arg)
{
    struct gathering *gathering = arg;
    host_raise(&gathering->thefts);
    /* An empty run first, so that the loop expects to be short. */
    EXPECT_SUCCESS(weir_for(0, gathering->round->attendance, attend_as_body, NULL, NULL));
    return weir_for(0, gathering->round->attendance, attend_as_body, gathering, NULL);
}

static int await_theft(void *arg)
{
    struct gathering *gathering = arg;
    if (gathering->round->attendance > 1)
        host_await(&gathering->thefts, 1);
    return 0;
}

static void meet_as_tasks(struct gathering *gathering)
{
    const struct round *round = gathering->round;
    weir_group *group;
    EXPECT_SUCCESS(weir_group_create(&group, NULL));
    for (int i = round->meets_in_task; i < round->attendance; i++) {
        EXPECT_SUCCESS(weir_group_spawn(group, attend, gathering));
        count_add(&world.accepted[0], 1);
    }
    if (round->meets_in_task)
        (void)attend(gathering);
    EXPECT_SUCCESS(weir_group_destroy(group));
}

struct share {
    struct gathering *gathering;
    int places;
};

static int meet_as_forks(void *arg)
{
    const struct share *share = arg;
    if (share->places == 1)
        return attend(share->gathering);
    struct share left = {share->gathering, (2 * share->places) / 3};
    struct share right = {share->gathering, share->places - left.places};
    return weir_both(meet_as_forks, &left, meet_as_forks, &right);
}

static int meet(void *arg)
{
    struct gathering *gathering = arg;
    const struct round *round = gathering->round;
    if (round->meeting == MEETING_OF_FORKS)
        return meet_as_forks(&(struct share){gathering, round->attendance});
    if (round->meeting == MEETING_OF_BODIES)
        return meet_as_bodies(gathering);
    if (round->meeting == MEETING_OF_NODES)
        return meet_as_nodes(round, attend, gathering);
    if (round->meeting == MEETING_IN_THEFT)
        return weir_both(await_theft, gathering, meet_as_bodies, gathering);
    meet_as_tasks(gathering);
    return 0;
}

void run_meeting(const struct round *round)
{
    if (round->meeting == NO_MEETING ||
        (round->meeting != MEETING_OF_TASKS && !host_keeps_barrier()))
        return;
    struct gathering gathering = {.round = round};
    /* So that it finds the workers at any stage of going to sleep. */
    host_compute(round->meeting_delay);
    if (round->meets_in_task) {
        weir_task *task;
        EXPECT_SUCCESS(weir_spawn(world.pools[0], meet, &gathering, &task));
        count_add(&world.accepted[0], 1);
        EXPECT_SUCCESS(weir_join(task));
    } else {
        EXPECT_SUCCESS(weir_run(world.pools[0], meet, &gathering));
    }
}
