// pool.cpp: weir::pool, and weir's own errors.
#include "support.hpp"

TEST(pool, calls_its_hooks_and_waits_for_its_work)
{
    counter started{0}, stopped{0};
    weir::task<int> task;
    {
        weir::pool pool(weir::pool_options()
                            .workers(3)
                            .on_start([&](int worker) { started += worker + 1; })
                            .on_stop([&](int worker) { stopped += worker + 1; }));
        CHECK(pool.workers() == 3 && pool.run(weir::workers) == 3);
        pool.set_active(1);
        CHECK(fails_with(std::errc::invalid_argument, [&] { pool.set_active(4); }));
        task = weir::spawn(weir::workers, weir::task_options().pool(pool));
    }
    CHECK(task.wait_for(0s) && task.join() == 3 && started == 6 && stopped == 6);
}

TEST(pool, its_errors_are_system_errors_that_name_the_cause)
{
    CHECK(fails_with(std::errc::invalid_argument, [] { weir::pool pool(-1); }));
    CHECK(setenv("WEIR_WORKERS", "many", 1) == 0);
    try {
        weir::pool pool;
        CHECK(false);
    } catch (const std::system_error &error) {
        CHECK(error.code() == std::error_code(WEIR_BAD_WORKERS, weir::status_category()));
        CHECK(std::string(error.what()).find("weir::pool: WEIR_WORKERS must be") == 0);
    }
}

TEST(pool, lets_a_task_spawn_its_overdraft_above_capacity)
{
    constexpr int overdraft = 40;
    CHECK(fails_with(std::errc::invalid_argument,
                     [] { weir::pool pool(weir::pool_options().overdraft(-5)); }));
    for (int workers : {1, 2, 8}) {
        weir::pool pool(weir::pool_options().workers(workers).capacity(1).overdraft(overdraft));
        auto fill = [] {
            weir::semaphore gate(0);
            weir::group children;
            auto spawn = [&] {
                children.spawn([&] { gate.acquire(); }, weir::task_options().admit_timeout(50ms));
            };
            for (int i = 0; i < overdraft; i++)
                spawn();
            CHECK(fails_with(std::errc::timed_out, spawn));
            children.cancel();
        };
        weir::spawn(fill, weir::task_options().pool(pool)).join();
        CHECK(pool.stats().over_capacity == overdraft);
    }
}

TEST(pool, that_its_own_work_destroys_goes_on_running)
{
    static counter started;
    auto pool = std::make_unique<weir::pool>(weir::pool_options().workers(8).on_start(
        [own = std::make_shared<int>(1)](int) { started += *own; }));
    pool->run([&] {
        pool.reset();
        CHECK(weir::spawn(weir::workers).join() == 8);
    });
    await(started, 8);
}
