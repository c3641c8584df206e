// graph.cpp: weir::graph and weir::scratch.
#include "support.hpp"

POOL_TEST(graph, runs_again_in_order_and_owns_its_callables)
{
    {
        weir::graph frame;
        int input = 0, parts[6] = {}, total = 0;
        auto caller = std::this_thread::get_id();
        frame.add(weir::node_options().writes(&input).on_caller(), [&, held = tracked(1)] {
            CHECK(std::this_thread::get_id() == caller);
            input += held.value;
        });
        std::vector<weir::node> middle;
        for (int &part : parts)
            middle.push_back(frame.add(weir::node_options().reads(&input), [&] { part = input; }));
        auto sum = [&] { total = std::accumulate(parts, parts + 6, 0); };
        CHECK(frame.add(weir::node_options().after(middle, middle[0]), sum).number() == 7);
        for (int run = 1; run <= 5; run++) {
            frame.run();
            CHECK(total == 6 * run && tracked::alive == 1);
        }
    }
    CHECK(tracked::alive == 0);
}

POOL_TEST(graph, an_exception_ends_one_run_only)
{
    weir::graph frame;
    counter started{0}, later{0};
    bool throws = true;
    weir::node sleeper = frame.add([&] { throws ? sleep_until_cancelled(started) : void(); });
    frame.add(weir::node_options().after(sleeper), [&] { later++; });
    frame.add([&] {
        await(started);
        CHECK(fails_with(std::errc::device_or_resource_busy, [&] { frame.run(); }));
        if (throws)
            throw oops{1};
    });
    CHECK(oops_from([&] { frame.run(); }) == 1 && later == 0);
    throws = false;
    CHECK(
        fails_with(std::errc::timed_out, [&] { frame.run(weir::graph_options().timeout(-1ms)); }));
    frame.run(weir::graph_options().limit(1).keep_going());
    CHECK(later == 1);
}

POOL_TEST(graph, a_token_ends_the_run_and_its_scratch_comes_back)
{
    weir::graph frame;
    weir::scratch<int> slots;
    weir::token stop;
    counter started{0};
    weir::node sleeper = frame.add([&] {
        auto slot = slots.take();
        *slot = 7;
        sleep_until_cancelled(started);
    });
    frame.add(weir::node_options().after(sleeper), [] { CHECK(false); });
    frame.add([&] {
        await(started);
        stop.cancel();
    });
    CHECK(is_cancelled([&] { frame.run(weir::graph_options().token(stop)); }));
    CHECK(*slots.take() == 7);
}

TEST(graph, a_node_of_another_graph_is_refused)
{
    weir::graph first, second;
    weir::node foreign = first.add([] {}),
               own = second.add(weir::node_options().name("own"), [] {});
    for (auto options :
         {weir::node_options().after(foreign), weir::node_options().after(foreign, own),
          weir::node_options().reads(static_cast<int *>(nullptr))})
        CHECK(fails_with(std::errc::invalid_argument,
                         [&] { second.add(options, [held = tracked(1)] {}); }));
    char text[512] = "";
    std::FILE *out = fmemopen(text, sizeof text, "w");
    second.write(out);
    CHECK(std::fclose(out) == 0);
    std::string picture = text;
    CHECK(tracked::alive == 0 && picture.find("\"own\"") != picture.npos &&
          picture.find("n1") == picture.npos);
}

POOL_TEST(scratch, objects_are_reused_and_finished)
{
    int total = 0;
    {
        weir::scratch<tracked> counts([] { return tracked(0); },
                                      [&](tracked &count) { total += count.value; });
        weir::for_each(0, 1000, [&](int64_t index) {
            auto count = counts.take();
            auto moved = std::move(count);
            if (index % 100 == 0)
                weir::yield();
            moved->value++;
        });
        CHECK(tracked::alive <= 2 * weir::workers());
    }
    CHECK(total == 1000 && tracked::alive == 0);
}

TEST(scratch, an_exception_from_make_leaves_nothing_held)
{
    bool throws = true;
    weir::scratch<tracked> objects([&] { return throws ? throw oops{1} : tracked(2); });
    CHECK(oops_from([&] { (void)objects.take(); }) == 1);
    throws = false;
    CHECK((*objects.take()).value == 2);
    weir::scratch<std::mutex> immovable;
    CHECK(&*immovable.take() != &*immovable.take());
}
