/* spawn.c: lone tasks, their handles, and the fields of weir_submit. */
#include "contexts.h"
#include "process.h"

static int join_each_status(void *unused)
{
    int statuses[] = {0, FAILURE, -EINVAL, -ECANCELED, -ETIMEDOUT, INT_MIN, INT_MAX};
    weir_task *tasks[LENGTH_OF(statuses)];
    for (int i = 0; i < LENGTH_OF(statuses); i++)
        tasks[i] = spawn(NULL, return_int_at, &statuses[i]);
    for (int i = 0; i < LENGTH_OF(statuses); i++)
        CHECK_EQ(weir_join(tasks[i]), statuses[i]);
    return succeed(unused);
}

POOL_TEST(spawn, any_status_passes_through_a_join_from_anywhere)
{
    run_everywhere(workers, join_each_status, NULL);
}

static int join_handle(void *task)
{
    return weir_join(task);
}

static int spawn_an_orphan(void *task)
{
    *(weir_task **)task = spawn(NULL, sleep_briefly, NULL);
    return 0;
}

POOL_TEST(spawn, a_handle_may_outlive_its_maker_and_be_joined_in_another_pool)
{
    weir_pool *pool = make_pool(workers);
    weir_pool *other = make_pool(1);
    for (int round = 0; round < 50; round++) {
        weir_task *orphan = NULL;
        CHECK_EQ(run_as_task(pool, spawn_an_orphan, (void *)&orphan), 0);
        CHECK_EQ(run_as_task(other, join_handle, orphan), 0);
    }
    destroy_pool(other);
    destroy_pool(pool);
}

static int fail_when_open(void *gate)
{
    await_open(gate);
    return FAILURE;
}

POOL_TEST(spawn, any_number_may_wait_for_one_task)
{
    weir_pool *pool = make_pool(workers);
    latch gate = 0;
    weir_task *task = spawn(pool, fail_when_open, &gate);
    weir_group *waiters = make_group((weir_group_options){.pool = pool});
    spawn_members(waiters, 20, await_task, task);
    outside_thread threads[3];
    for (int i = 0; i < LENGTH_OF(threads); i++)
        start_blocked_thread(&threads[i], await_task, task);
    hold_until_suspended(pool, 20);
    open_latch(&gate);
    CHECK_EQ(weir_group_destroy(waiters), 0);
    for (int i = 0; i < LENGTH_OF(threads); i++)
        CHECK_EQ(join_thread(&threads[i]), 0);
    CHECK_EQ(weir_task_wait(task, 0), 0);
    weir_task_cancel(task);
    CHECK_EQ(weir_join(task), FAILURE);
    destroy_pool(pool);
}

POOL_TEST(spawn, a_task_cancelled_before_it_starts_is_discarded_once)
{
    weir_pool *pool = make_pool(workers);
    occupation busy;
    occupy_workers(&busy, pool, workers);
    counter discards = 0;
    weir_task *plain = spawn(pool, must_not_run, NULL);
    weir_task *tidy = submit((weir_task_spec){
        .fn = must_not_run, .arg = &discards, .discard = count_discard, .pool = pool});
    weir_task_cancel(plain);
    weir_task_cancel(tidy);
    weir_task_cancel(tidy);
    release_workers(&busy);
    CHECK_EQ(weir_join(plain), -ECANCELED);
    CHECK_EQ(weir_join(tidy), -ECANCELED);
    CHECK_EQ(count_of(&discards), 1);
    destroy_pool(pool);
}

static int succeed_once_cancelled(void *ready)
{
    await_cancellation(ready);
    return 0;
}

POOL_TEST(spawn, a_cancelled_task_that_has_started_keeps_its_own_status)
{
    weir_pool *pool = make_pool(workers);
    latch ready = 0;
    weir_task *task = spawn(pool, succeed_once_cancelled, &ready);
    hold_until_open(&ready);
    weir_task_cancel(task);
    CHECK_EQ(weir_join(task), 0);
    destroy_pool(pool);
}

/* ---- Private copies of the argument ---- */

enum { LARGEST_COPY = 100000 };

typedef struct {
    size_t size;
    counter *seen;
    unsigned char bytes[LARGEST_COPY];
} parcel;

static int open_parcel(void *arg)
{
    CHECK_EQ((uintptr_t)arg % _Alignof(max_align_t), 0);
    CHECK_EQ(weir_shield(sleep_briefly, NULL), 0);
    parcel *copy = arg;
    for (size_t i = 0; i < copy->size; i++)
        CHECK_EQ(copy->bytes[i]++, copy->size % 251);
    return count_call(copy->seen);
}

static void discard_parcel(void *arg)
{
    const parcel *copy = arg;
    for (size_t i = 0; i < copy->size; i++)
        CHECK_EQ(copy->bytes[i], copy->size % 251);
    count_up(copy->seen);
}

static void send_parcels(weir_pool *pool, bool cancelled)
{
    occupation busy;
    occupy_workers(&busy, pool, weir_pool_workers(pool));
    weir_group *group = make_group((weir_group_options){.pool = pool});
    static parcel original;
    counter seen = 0;
    int sent = 0;
    for (size_t size = 0; size <= LARGEST_COPY; size += 1 + size / 3, sent++) {
        original.size = size;
        original.seen = &seen;
        memset(original.bytes, (int)(size % 251), size);
        submit_member((weir_task_spec){.fn = cancelled ? must_not_run : open_parcel,
                                       .arg = &original,
                                       .arg_size = offsetof(parcel, bytes) + size,
                                       .discard = discard_parcel,
                                       .group = group});
    }
    memset(&original, 0xff, sizeof original);
    if (cancelled)
        weir_group_cancel(group);
    release_workers(&busy);
    CHECK_EQ(weir_group_destroy(group), cancelled ? -ECANCELED : 0);
    CHECK_EQ(count_of(&seen), sent);
}

POOL_TEST(submit, fn_or_discard_gets_a_private_aligned_copy_of_any_size)
{
    weir_pool *pool = make_pool(workers);
    send_parcels(pool, false);
    send_parcels(pool, true);
    destroy_pool(pool);
}

/* ---- Waiting for room ---- */

static void must_not_discard(void *unused)
{
    must_not_run(unused);
}

POOL_TEST(submit, after_a_refusal_nothing_runs_and_no_room_is_lost)
{
    weir_pool *pool = make_pool_with((weir_pool_options){.workers = workers, .capacity = 1});
    occupation busy;
    occupy_workers(&busy, pool, 1);
    weir_task *task = NULL;
    weir_task_spec hasty = {.fn = must_not_run, .discard = must_not_discard, .pool = pool};
    weir_task_spec patient = hasty;
    hasty.no_wait = true;
    patient.admit_timeout = WEIR_MS(2);
    CHECK_EQ(weir_submit(&hasty, &task), -EAGAIN);
    weir_time start = weir_now();
    CHECK_EQ(weir_submit(&patient, &task), -ETIMEDOUT);
    CHECK_LE(start + WEIR_MS(2), weir_now());
    release_workers(&busy);

    CHECK_EQ(settled_stats(pool).completed, 1);
    CHECK_EQ(weir_join(submit((weir_task_spec){.fn = fail, .pool = pool, .no_wait = true})),
             FAILURE);
    destroy_pool(pool);
}

static int spawn_into(void *pool)
{
    weir_task *task = NULL;
    return weir_spawn(pool, must_not_run, NULL, &task);
}

POOL_TEST(submit, cancellation_ends_a_wait_for_room)
{
    weir_pool *pool = make_pool_with((weir_pool_options){.workers = workers, .capacity = 1});
    occupation busy;
    occupy_workers(&busy, pool, 1);
    CHECK_EQ(weir_within(WEIR_MS(2), spawn_into, pool), -ETIMEDOUT);
    release_workers(&busy);
    CHECK_EQ(run_as_task(pool, succeed, NULL), 0);
    destroy_pool(pool);
}

/* ---- A member with a handle ---- */

POOL_TEST(submit, a_member_with_a_handle_reports_to_both_in_either_order)
{
    weir_pool *pool = make_pool(workers);
    weir_group *group = make_group((weir_group_options){.pool = pool, .keep_going = true});
    weir_task_spec spec = {.fn = fail, .group = group, .name = "both"};
    CHECK_EQ(weir_join(submit(spec)), FAILURE);
    CHECK_EQ(weir_group_wait(group), FAILURE);
    weir_task *task = submit(spec);
    CHECK_EQ(weir_group_destroy(group), FAILURE);
    weir_task_cancel(task);
    CHECK_EQ(weir_join(task), FAILURE);
    destroy_pool(pool);
}

POOL_TEST(submit, cancelling_one_member_spares_the_rest)
{
    weir_pool *pool = make_pool(workers);
    weir_group *group = make_group((weir_group_options){.pool = pool, .limit = 1});
    counter started = 0;
    counter ended = 0;
    weir_task *running =
        submit((weir_task_spec){.fn = sleep_until_cancelled, .arg = &started, .group = group});
    weir_task *queued = submit((weir_task_spec){.fn = must_not_run, .group = group});
    spawn_members(group, 3, count_call, &ended);
    hold_until_open(&started);
    weir_task_cancel(queued);
    weir_task_cancel(running);
    CHECK_EQ(weir_join(running), -ECANCELED);
    CHECK_EQ(weir_join(queued), -ECANCELED);
    spawn_members(group, 1, count_call, &ended);
    int status = weir_group_destroy(group);
    CHECK(status == 0 || status == -ECANCELED);
    CHECK_EQ(count_of(&ended), 4);
    destroy_pool(pool);
}
