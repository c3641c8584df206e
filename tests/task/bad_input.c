/* bad_input.c: each bad argument gets its error at once, and nothing runs or leaks. */
#include "contexts.h"
#include "process.h"

#include <math.h>

static bool is_refusal_of_size(int status)
{
    return status == -EINVAL || status == -ENOMEM;
}

TEST(bad_input, pools)
{
    static const weir_pool_options invalid[] = {
        {.workers = -1},          {.workers = WEIR_MAX_WORKERS + 1}, {.workers = INT_MAX},
        {.blocking_threads = -1}, {.pinning = (weir_pinning)99},
    };
    static const weir_pool_options absurd[] = {
        {.capacity = SIZE_MAX},
        {.stack_size = SIZE_MAX},
        {.stack_size = SIZE_MAX - 8192},
        {.stack_size = SIZE_MAX / 2},
    };
    int threads = count_threads();
    weir_pool *pool = NULL;
    CHECK_EQ(weir_pool_create(NULL, NULL), -EINVAL);
    FOR_EACH (weir_pool_options, options, invalid)
        CHECK_EQ(weir_pool_create(&pool, options), -EINVAL);
    FOR_EACH (weir_pool_options, options, absurd)
        CHECK(is_refusal_of_size(weir_pool_create(&pool, options)));
    CHECK(pool == NULL);
    CHECK_EQ(count_threads(), threads);
}

TEST(bad_input, a_tiny_stack_size_is_raised_to_one_that_works)
{
    weir_pool *pool = make_pool_with((weir_pool_options){.workers = 2, .stack_size = 1});
    run_members(pool, 10, sleep_briefly, NULL);
    destroy_pool(pool);
}

TEST(bad_input, settings_have_statuses_that_name_them)
{
    static const char *const counts[] = {"-1", "two", "2x", "1.5", "99999999999999999999"};
    weir_pool *pool = NULL;
    for (int i = 0; i < LENGTH_OF(counts); i++) {
        CHECK_EQ(setenv("WEIR_WORKERS", counts[i], 1), 0);
        CHECK_EQ(weir_pool_create(&pool, NULL), WEIR_BAD_WORKERS);
    }
    CHECK_EQ(unsetenv("WEIR_WORKERS") | setenv("WEIR_PIN", "sometimes", 1), 0);
    CHECK_EQ(weir_pool_create(&pool, NULL), WEIR_BAD_PIN);
    CHECK(strstr(weir_strerror(WEIR_BAD_WORKERS), "WEIR_WORKERS") != NULL);
    CHECK(strstr(weir_strerror(WEIR_BAD_PIN), "WEIR_PIN") != NULL);
}

static int pass_null_functions(void *unused)
{
    weir_task *task = NULL;
    weir_group *group = make_group((weir_group_options){0});
    CHECK_EQ(weir_run(NULL, NULL, NULL), -EINVAL);
    CHECK_EQ(weir_both(NULL, NULL, must_not_run, NULL), -EINVAL);
    CHECK_EQ(weir_both(must_not_run, NULL, NULL, NULL), -EINVAL);
    CHECK_EQ(weir_spawn(NULL, NULL, NULL, &task), -EINVAL);
    CHECK_EQ(weir_group_spawn(group, NULL, NULL), -EINVAL);
    CHECK_EQ(weir_submit(&(weir_task_spec){.group = group}, NULL), -EINVAL);
    CHECK_EQ(weir_shield(NULL, NULL), -EINVAL);
    CHECK_EQ(weir_within(AN_HOUR, NULL, NULL), -EINVAL);
    CHECK_EQ(weir_blocking(NULL, NULL), -EINVAL);
    return weir_group_destroy(group) | succeed(unused);
}

TEST(bad_input, null_functions)
{
    run_everywhere(2, pass_null_functions, NULL);
}

TEST(bad_input, null_objects_and_results)
{
    CHECK_EQ(weir_spawn(NULL, must_not_run, NULL, NULL), -EINVAL);
    CHECK_EQ(weir_submit(NULL, &(weir_task *){NULL}), -EINVAL);
    CHECK_EQ(weir_join(NULL), -EINVAL);
    CHECK_EQ(weir_task_wait(NULL, 0), -EINVAL);
    CHECK_EQ(weir_group_create(NULL, NULL), -EINVAL);
    CHECK_EQ(weir_group_spawn(NULL, must_not_run, NULL), -EINVAL);
    CHECK_EQ(weir_group_wait(NULL), -EINVAL);
    CHECK_EQ(weir_token_create(NULL), -EINVAL);
    CHECK_EQ(weir_semaphore_create(NULL, 1), -EINVAL);
    CHECK_EQ(weir_semaphore_acquire(NULL, 0), -EINVAL);
    CHECK_EQ(weir_channel_create(NULL, 1, 1), -EINVAL);
    CHECK_EQ(weir_channel_send(NULL, "x", 0), -EINVAL);
    CHECK_EQ(weir_channel_receive(NULL, &(char){0}, 0), -EINVAL);
}

TEST(bad_input, destroying_null_does_no_harm)
{
    CHECK_EQ(run_as_task(NULL, succeed, NULL), 0);
    CHECK_LE(weir_pool_destroy(NULL), 0);
    CHECK_LE(weir_group_destroy(NULL), 0);
    weir_token_destroy(NULL);
    weir_semaphore_destroy(NULL);
    weir_channel_destroy(NULL);
    CHECK_EQ(run_as_task(NULL, succeed, NULL), 0);
}

TEST(bad_input, groups)
{
    static const weir_group_options invalid[] = {
        {.limit = -1}, {.backlog = -2},     {.rate = -1},
        {.rate = NAN}, {.rate = -INFINITY}, {.first_success = true, .first_to_end = true},
    };
    weir_group *group = NULL;
    FOR_EACH (weir_group_options, options, invalid)
        CHECK_EQ(weir_group_create(&group, options), -EINVAL);
    CHECK(group == NULL);

    group = make_group((weir_group_options){.rate = INFINITY, .backlog = INT_MAX});
    spawn_members(group, 10, succeed, NULL);
    CHECK_EQ(weir_group_destroy(group), 0);
}

TEST(bad_input, task_specs)
{
    weir_pool *pool = make_pool_with((weir_pool_options){.workers = 1, .capacity = 1});
    weir_pool *other = make_pool(1);
    weir_group *group = make_group((weir_group_options){.pool = pool});
    const weir_task_spec invalid[] = {
        {.fn = must_not_run, .pool = pool},
        {.fn = must_not_run, .group = group, .pool = other},
        {.fn = must_not_run, .group = group, .arg_size = 1},
        {.fn = must_not_run, .group = group, .priority = (weir_priority)(WEIR_HIGH + 1)},
        {.fn = must_not_run, .group = group, .priority = (weir_priority)(WEIR_LOW - 1)},
    };
    FOR_EACH (weir_task_spec, spec, invalid)
        CHECK_EQ(weir_submit(spec, NULL), -EINVAL);
    static const size_t sizes[] = {SIZE_MAX, SIZE_MAX - 64, SIZE_MAX / 4 + 2};
    FOR_EACH (size_t, size, sizes) {
        weir_task_spec spec = {.fn = must_not_run, .arg = pool, .arg_size = *size, .group = group};
        CHECK(is_refusal_of_size(weir_submit(&spec, NULL)));
    }
    submit_member((weir_task_spec){.fn = succeed, .group = group, .pool = pool, .no_wait = true});
    CHECK_EQ(weir_group_destroy(group), 0);
    destroy_pool(other);
    destroy_pool(pool);
}

TEST(bad_input, semaphores_and_channels)
{
    weir_semaphore *semaphore = NULL;
    CHECK_EQ(weir_semaphore_create(&semaphore, -1), -EINVAL);
    weir_channel *channel = NULL;
    CHECK_EQ(weir_channel_create(&channel, 0, 1), -EINVAL);
    CHECK(is_refusal_of_size(weir_channel_create(&channel, SIZE_MAX, 1)));
    CHECK(is_refusal_of_size(weir_channel_create(&channel, 1, SIZE_MAX)));
    CHECK(is_refusal_of_size(weir_channel_create(&channel, SIZE_MAX / 2 + 1, 2)));
    CHECK(is_refusal_of_size(weir_channel_create(&channel, 8, SIZE_MAX / 8)));

    channel = make_channel(1, 1);
    CHECK_EQ(weir_channel_send(channel, NULL, 0), -EINVAL);
    CHECK_EQ(weir_channel_receive(channel, NULL, 0), -EINVAL);
    weir_channel_destroy(channel);
}

static int pass_bad_descriptors(void *unused)
{
    enum { NOT_OPEN = 900 };
    CHECK_EQ(weir_wait_fd(-1, POLLIN, WEIR_FOREVER), -EBADF);
    CHECK_EQ(weir_wait_fd(NOT_OPEN, POLLIN, WEIR_FOREVER), -EBADF);
    CHECK_EQ(weir_wait_fd(INT_MAX, POLLOUT, 0), -EBADF);
    CHECK_EQ(weir_wait_fd(STDERR_FILENO, 0, WEIR_FOREVER), -EINVAL);
    CHECK_EQ(weir_poll(NULL, 1, WEIR_FOREVER), -EINVAL);
    struct pollfd closed = {.fd = NOT_OPEN, .events = POLLIN};
    CHECK(is_refusal_of_size(weir_poll(&closed, SIZE_MAX, WEIR_FOREVER)));
    int status = weir_poll(&closed, 1, WEIR_FOREVER);
    CHECK(status == -EBADF || (status == 0 && closed.revents == POLLNVAL));
    return succeed(unused);
}

TEST(bad_input, descriptors)
{
    run_everywhere(2, pass_bad_descriptors, NULL);
}

static int visit_nothing(int64_t index, void *arg)
{
    (void)index;
    return must_not_run(arg);
}

static int pass_nothing(void *item, void *arg)
{
    (void)item;
    return must_not_run(arg);
}

TEST(bad_input, fields_of_a_later_release)
{
    weir_pool *pool;
    weir_group *group;
    weir_task *task;
    weir_scratch *scratch;
    weir_graph *graph;
    weir_pipeline_spec pipeline = {1, pass_nothing, pass_nothing, pass_nothing, .room_[3] = 1};
    CHECK_EQ(weir_pool_create(&pool, &(weir_pool_options){.room_[7] = 1}), -EINVAL);
    CHECK_EQ(weir_group_create(&group, &(weir_group_options){.room_[0] = 1}), -EINVAL);
    CHECK_EQ(weir_submit(&(weir_task_spec){must_not_run, .room_[1] = 1}, &task), -EINVAL);
    CHECK_EQ(weir_for(0, 1, visit_nothing, NULL, &(weir_for_options){.room_[3] = 1}), -EINVAL);
    CHECK_EQ(weir_scratch_create(&scratch, &(weir_scratch_spec){1, .room_[3] = 1}), -EINVAL);
    CHECK_EQ(weir_pipeline(&pipeline, NULL), -EINVAL);
    CHECK_EQ(weir_graph_create(&graph), 0);
    CHECK_EQ(weir_graph_add(graph, &(weir_node_spec){must_not_run, .room_[3] = 1}), -EINVAL);
    CHECK_EQ(weir_graph_run(graph, &(weir_graph_options){.room_[3] = 1}), -EINVAL);
    weir_graph_destroy(graph);
}
