// lock.cpp: weir::mutex, weir::condition_variable and weir::semaphore.
#include "support.hpp"

POOL_TEST(lock, a_mutex_suits_the_standard_guards_and_may_be_held_across_a_wait)
{
    weir::mutex one, other;
    weir::semaphore permit(1);
    int guarded = 0;
    auto add = [&](int64_t) {
        std::scoped_lock both(one, other);
        CHECK(!one.try_lock());
        std::lock_guard permitted(permit);
        CHECK(!permit.try_acquire());
        int before = guarded;
        weir::yield();
        guarded = before + 1;
    };
    weir::for_each(0, 100, add, weir::loop_options().limit(5));
    std::lock_guard held(one);
    CHECK(guarded == 100 && permit.try_acquire());
}

POOL_TEST(lock, a_condition_wakes_times_out_and_is_cancelled_with_the_mutex_held)
{
    weir::mutex mutex;
    weir::condition_variable changed;
    bool is_set = false;
    auto has_changed = [&] { return is_set; };
    std::unique_lock held(mutex);
    CHECK(!changed.wait_for(held, 100us) && !changed.wait_for(held, 100us, has_changed));
    CHECK(fails_with(std::errc::timed_out,
                     [&] { weir::within(100us, [&] { changed.wait(held); }); }));
    CHECK(!mutex.try_lock());
    auto setter = weir::spawn([&] {
        std::lock_guard also_held(mutex);
        is_set = true;
        changed.notify_all();
    });
    CHECK(changed.wait_for(held, weir::forever, has_changed));
    held.unlock();
    CHECK(fails_with(std::errc::operation_not_permitted, [&] { changed.wait(held); }));
}
