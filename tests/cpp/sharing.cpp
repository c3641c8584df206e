// sharing.cpp: work keeps a thread while it waits, unless it has share_threads.
#include "support.hpp"

#include <set>

// Jobs that all wait at once, each in a handler, and the threads that they do so on.
class crowd
{
  public:
    static constexpr int size = 40;

    void attend()
    {
        int number = arrive();
        try {
            throw oops{number};
        } catch (const oops &) {
            if (number < size)
                gate_.acquire();
            gate_.release();
            CHECK(oops_from([] { throw; }) == number);
        }
    }

    int threads() const
    {
        CHECK(arrived_ == size);
        return static_cast<int>(threads_.size());
    }

  private:
    int arrive()
    {
        std::lock_guard held(lock_);
        threads_.insert(std::this_thread::get_id());
        return ++arrived_;
    }

    std::mutex lock_;
    std::set<std::thread::id> threads_;
    int arrived_ = 0;
    weir::semaphore gate_{0};
};

// `gather` must have crowd::size jobs attend. `callers` is 1 if the calling thread may be one.
static void check_sharing(void (*gather)(crowd &jobs, bool shares), int callers = 0)
{
    crowd sharing, apart;
    gather(sharing, true);
    CHECK(sharing.threads() <= weir::workers() + callers);
    gather(apart, false);
    CHECK(apart.threads() == crowd::size);
    CHECK(weir::stats().peak_threads >= crowd::size - 1);
}

POOL_TEST(sharing, is_an_option_of_a_task)
{
    check_sharing([](crowd &jobs, bool shares) {
        std::vector<weir::task<>> tasks(crowd::size);
        for (weir::task<> &task : tasks)
            task = weir::spawn([&] { jobs.attend(); }, weir::task_options().share_threads(shares));
    });
}

POOL_TEST(sharing, is_an_option_of_a_member)
{
    check_sharing([](crowd &jobs, bool shares) {
        weir::group group;
        for (int i = 0; i < crowd::size; i++)
            group.spawn([&] { jobs.attend(); }, weir::task_options().share_threads(shares));
    });
}

POOL_TEST(sharing, is_an_option_of_a_group)
{
    check_sharing([](crowd &jobs, bool shares) {
        weir::group group(weir::group_options().share_threads(shares));
        for (int i = 0; i < crowd::size; i++)
            group.spawn([&] { jobs.attend(); });
    });
}

POOL_TEST(sharing, is_an_option_of_a_loop)
{
    auto gather = [](crowd &jobs, bool shares) {
        weir::for_each(
            0, crowd::size, [&](int64_t) { jobs.attend(); },
            weir::loop_options().limit(crowd::size).by_index().share_threads(shares));
    };
    check_sharing(gather, 1);
}

POOL_TEST(sharing, is_an_option_of_a_pipeline)
{
    auto gather = [](crowd &jobs, bool shares) {
        int left = crowd::size;
        weir::pipeline(
            weir::pipeline_options().limit(crowd::size).share_threads(shares),
            [&] { return left-- > 0 ? std::optional(0) : std::nullopt; },
            weir::parallel([&](int) { jobs.attend(); }));
    };
    check_sharing(gather, 1);
}
