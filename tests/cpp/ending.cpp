// ending.cpp: objects that exit(), a fork() or a token ends do so quietly, and lose no failure.
#include "support.hpp"

// What a process writes to stderr, if it ends by exit(0) in work that `start` is given.
static std::string stderr_of_exit(int workers, void (*start)(weir::pool &pool, void (*work)()))
{
    return stderr_of([&] {
        static weir::pool pool(workers);
        start(pool, [] { std::exit(0); });
        CHECK(false);
    });
}

static void start_task(weir::pool &pool, void (*work)())
{
    static weir::task<> task;
    static counter is_held;
    task = weir::spawn(
        [work] {
            await(is_held);
            work();
        },
        weir::task_options().pool(pool));
    is_held++;
    weir::sleep_for(1h);
}

static void start_member(weir::pool &pool, void (*work)())
{
    static weir::group group(weir::group_options().pool(pool));
    group.spawn([] { weir::sleep_for(1h); });
    group.spawn([work] { weir::for_each(0, 1, [work](int64_t) { work(); }); });
    weir::sleep_for(1h);
}

static void start_member_after_a_failure(weir::pool &pool, void (*work)())
{
    static weir::group group(weir::group_options().pool(pool).keep_going().limit(1));
    group.spawn([] { throw std::runtime_error("the disk is full"); });
    group.spawn(work);
    weir::sleep_for(1h);
}

TEST(ending, by_exit_from_a_task_is_quiet_but_for_a_real_failure)
{
    for (int workers : {1, 2, 8}) {
        CHECK(stderr_of_exit(workers, start_task).empty());
        CHECK(stderr_of_exit(workers, start_member).empty());
        std::string text = stderr_of_exit(workers, start_member_after_a_failure);
        CHECK(text.find("the disk is full") != std::string::npos);
        CHECK(text.find("(aborted)") == std::string::npos);
    }
}

static void exit_in_subtask(const weir::pool &pool, counter &may_exit)
{
    auto exit_now = [&] {
        await(may_exit);
        std::exit(0);
    };
    weir::spawn(exit_now, weir::task_options().pool(pool)).join();
}

TEST(ending, by_exit_from_a_subtask_waits_for_no_static_owner)
{
    for (int workers : {1, 2, 8}) {
        CHECK(stderr_of([&] {
                  static weir::pool inner(workers), outer(workers);
                  static counter may_exit;
                  auto join_subtask = [] { exit_in_subtask(inner, may_exit); };
                  auto in_outer = weir::task_options().pool(outer);
                  static weir::task<> task = weir::spawn(join_subtask, in_outer);
                  static auto group = std::make_unique<weir::group>();
                  group->spawn([] { task.wait(); });
                  static weir::shared_task shared(weir::spawn([] { task.wait(); }));
                  may_exit++;
                  weir::sleep_for(1h);
              }).empty());
    }
}

// Returns once a task of a new pool waits in `wait`, which it never leaves.
static void leave_waiting(int workers, void (*wait)())
{
    static weir::pool *volatile pool;
    static weir::task<> *volatile task;
    pool = new weir::pool(workers);
    task = new weir::task<>(weir::spawn(wait, weir::task_options().pool(*pool)));
    CHECK(task->native() != nullptr);
    for (weir_stats stats{}; stats.suspended == 0; std::this_thread::yield())
        weir_pool_stats(pool->native(), &stats);
    // The counters order nothing. A dump stops the task's thread, and so sees all that it wrote.
    CHECK(weir_pool_dump(pool->native(), std::tmpfile()) == 0);
}

TEST(ending, by_exit_leaves_static_objects_that_are_in_use)
{
    void (*const waits[])() = {[] {
                                   static weir::channel<int> empty(1);
                                   (void)empty.receive();
                               },
                               [] {
                                   static weir::channel<std::string> full(1);
                                   for (;;)
                                       (void)full.send("an item with a destructor");
                               },
                               [] {
                                   static weir::semaphore none(0);
                                   none.acquire();
                               },
                               [] {
                                   static weir::scratch<int> scratch;
                                   auto held = scratch.take();
                                   weir::sleep_for(1h);
                               },
                               [] {
                                   static weir::graph graph;
                                   graph.add([] { weir::sleep_for(1h); });
                                   graph.run();
                               }};
    for (int workers : {1, 2, 8}) {
        for (auto wait : waits) {
            CHECK(stderr_of([&] {
                      leave_waiting(workers, wait);
                      std::exit(0);
                  }).empty());
        }
    }
}

TEST(ending, of_a_channel_with_waiters_aborts_outside_exit)
{
    std::string text = stderr_of([] {
        static auto channel = std::make_unique<weir::channel<int>>(1);
        leave_waiting(1, [] { (void)channel->receive(); });
        channel.reset();
    });
    CHECK(text.find("still has waiters\n(aborted)") != std::string::npos);
}

POOL_TEST(ending, by_another_task_still_waits_outside_exit)
{
    counter is_ending{0}, ended{0};
    auto group = std::make_unique<weir::group>();
    auto work = [&] {
        await(is_ending);
        ended++;
    };
    group->spawn(work);
    weir::task<> task = weir::spawn(work);
    weir::spawn([&] {
        is_ending++;
        task = {};
        group.reset();
        CHECK(ended == 2);
    }).join();
}

static counter late_failures;

TEST(ending, by_its_own_work_loses_no_later_exception)
{
    weir::set_unthrown_handler([](const std::exception_ptr &) noexcept { late_failures++; });
    static counter is_held;
    static auto group = std::make_unique<weir::group>();
    static weir::task<> task = weir::spawn([] {
        await(is_held);
        task = {};
        throw oops{1};
    });
    group->spawn([] {
        await(is_held);
        group.reset();
        throw oops{2};
    });
    is_held++;
    await(late_failures, 2);
}

TEST(ending, in_the_child_of_a_fork_is_quiet_and_leaves_failures_to_the_parent)
{
    std::optional<weir::pool> pool(std::in_place, 2);
    std::optional<weir::group> group(std::in_place, weir::group_options().pool(*pool));
    std::optional<weir::channel<std::string>> channel(std::in_place, 1);
    auto member = group->submit([] { throw oops{1}; });
    auto task = weir::spawn([] { throw oops{2}; });
    member.wait();
    task.wait();
    CHECK(stderr_of([&] {
              task = {};
              member = {};
              channel.reset();
              group.reset();
              pool.reset();
          }).empty());
    CHECK(oops_from([&] { group->wait(); }) == 1 && oops_from([&] { task.join(); }) == 2);
}

POOL_TEST(ending, by_a_groups_own_token_throws_only_a_real_failure)
{
    struct server {
        weir::token stop;
        weir::group connections{weir::group_options().token(stop)};
    };
    counter started{0};
    auto stopped = std::make_unique<server>();
    stopped->connections.spawn([&] { sleep_until_cancelled(started); });
    CHECK(!stopped->stop.is_cancelled());
    stopped->stop.cancel();
    CHECK(stopped->stop.is_cancelled());
    stopped.reset();

    CHECK(oops_from([] {
              weir::token stop;
              weir::group(weir::group_options().token(stop)).spawn([&] {
                  stop.cancel();
                  throw oops{1};
              });
          }) == 1);
    CHECK(is_cancelled([] {
        weir::token unused;
        weir::group(weir::group_options().token(unused)).spawn([] { throw weir::cancelled(); });
    }));
}
