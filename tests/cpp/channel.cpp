// channel.cpp: weir::channel and weir::select.
#include "support.hpp"

#include <unistd.h>

POOL_TEST(channel, carries_plain_and_move_only_items_in_order)
{
    weir::channel<int> numbers;
    weir::channel<tracked> items(3);
    weir::group group;
    group.spawn([&] {
        for (int i = 0; i < 50; i++)
            CHECK(numbers.send(i));
        numbers.close();
    });
    group.spawn([&] {
        while (std::optional<int> number = numbers.receive())
            CHECK(items.send(tracked(*number)));
        items.close();
    });
    int next = 0;
    for (tracked &item : items)
        CHECK(item.value == next++);
    CHECK(next == 50);
}

POOL_TEST(channel, a_send_that_fails_leaves_its_item)
{
    weir::channel<tracked> items;
    tracked item(1);
    auto send = [&] { return items.try_send(std::move(item), 100us); };
    std::optional<tracked> received;
    CHECK(send() == weir::transfer::timed_out);
    CHECK(fails_with(std::errc::timed_out, [&] { weir::within(0s, send); }));
    CHECK(items.try_receive(received) == weir::transfer::timed_out);
    items.close();
    CHECK(send() == weir::transfer::closed && item.value == 1);
    CHECK(items.try_receive(received) == weir::transfer::closed && !received);
}

POOL_TEST(channel, destroys_what_is_left_in_it_even_when_cancelled)
{
    std::optional<weir::channel<tracked>> items(std::in_place, 2);
    CHECK(items->send(tracked(1)) && items->send(tracked(2)));
    CHECK(tracked::alive == 2);
    weir::within(0s, [&] { items.reset(); });
    CHECK(tracked::alive == 0);
}

POOL_TEST(select, performs_only_the_case_that_is_ready)
{
    weir::channel<tracked> in(1), out;
    int ends[2];
    CHECK(pipe(ends) == 0);
    counter released{0};
    auto task = weir::spawn([&] { await(released); });
    tracked item(5);
    int seen = 0;
    auto choose = [&](weir::duration timeout) {
        return weir::select(
            weir::on_receive(in, [&](std::optional<tracked> got) { seen = got ? got->value : -1; }),
            weir::on_send(out, std::move(item), [&](bool is_sent) { seen = is_sent ? 10 : -10; }),
            weir::on_ready(ends[0], POLLIN, [&] { CHECK(read(ends[0], &seen, 4) == 4); }),
            weir::on_end(task, [&] { seen = 30; }), weir::on_timeout(timeout, [&] { seen = 40; }));
    };
    CHECK(choose(100us) == 4 && seen == 40);
    CHECK(in.send(tracked(7)) && choose(weir::forever) == 0 && seen == 7);
    const int written = 20;
    CHECK(!weir::wait_fd(ends[0], POLLIN, 0s) && write(ends[1], &written, 4) == 4);
    CHECK(choose(weir::forever) == 2 && seen == 20);
    CHECK(fails_with(std::errc::timed_out, [&] { weir::within(100us, [&] { choose(1h); }); }));
    auto receiver = weir::spawn([&] { return out.receive()->value; });
    CHECK(choose(weir::forever) == 1 && seen == 10 && receiver.join() == 5);
    released++;
    CHECK(choose(weir::forever) == 3 && seen == 30);
    CHECK(close(ends[0]) == 0 && close(ends[1]) == 0);

    in.close();
    CHECK(weir::select(weir::on_receive(in, [](std::optional<tracked> got) { CHECK(!got); })) == 0);
}

POOL_TEST(select, cases_may_be_given_the_same_item_to_move)
{
    weir::channel<tracked> full, roomy(1);
    tracked item(7);
    auto send_to = [&](auto &first, auto &second) {
        // NOLINTBEGIN(bugprone-use-after-move): at most one case moves it
        return weir::select(weir::on_send(first, std::move(item), [](bool) {}),
                            weir::on_send(second, std::move(item), [](bool) {}),
                            weir::on_timeout(0s, [] {}));
        // NOLINTEND(bugprone-use-after-move)
    };
    CHECK(send_to(full, full) == 2 && item.value == 7);
    CHECK(send_to(full, roomy) == 1 && item.value == -1);
    item = *roomy.receive();
    CHECK(send_to(roomy, full) == 0 && roomy.receive()->value == 7);
}

TEST(select, refuses_to_copy_an_item_that_an_earlier_case_moves)
{
    weir::channel<std::string> full, roomy(1);
    std::string item = "whole";
    CHECK(fails_with(std::errc::invalid_argument, [&] {
        const std::string &same = item;
        weir::select(weir::on_send(full, std::move(item), [](bool) {}),
                     weir::on_send(roomy, same, [](bool) {}));
    }));
    CHECK(item == "whole");
}

TEST(channel, a_send_that_fails_leaves_an_item_that_cannot_be_assigned)
{
    struct job {
        const int number;
        tracked data;
    };
    weir::channel<job> full;
    job item{1, tracked(7)};
    CHECK(full.try_send(std::move(item)) == weir::transfer::timed_out);
    CHECK(item.data.value == 7); // NOLINT(bugprone-use-after-move): it was given back
}

// Sends `item` in vain, in both ways, and then for good.
template <class Item, class From> static Item send_at_the_third_try(From item)
{
    weir::channel<Item> full, roomy(1);
    // NOLINTBEGIN(bugprone-use-after-move): it is given back
    CHECK(full.try_send(std::move(item)) == weir::transfer::timed_out);
    CHECK(weir::select(weir::on_send(full, std::move(item), [](bool) {}),
                       weir::on_timeout(0s, [] {})) == 1);
    CHECK(roomy.send(std::move(item)));
    // NOLINTEND(bugprone-use-after-move)
    return *roomy.receive();
}

TEST(channel, a_send_that_fails_leaves_an_item_that_it_would_have_converted)
{
    using pointer = std::unique_ptr<const tracked>;
    const std::string text(100, 'x');
    CHECK(send_at_the_third_try<pointer>(std::make_unique<tracked>(1))->value == 1);
    CHECK(send_at_the_third_try<std::shared_ptr<tracked>>(std::make_unique<tracked>(2))->value ==
          2);
    CHECK(send_at_the_third_try<std::optional<tracked>>(tracked(3)).value().value == 3);
    CHECK(send_at_the_third_try<std::function<size_t()>>(
              [own = text + "y"] { return own.size(); })() == 101);
    CHECK(send_at_the_third_try<std::string>("plain") == "plain");
    CHECK(send_at_the_third_try<std::pair<const std::string, tracked>>(
              std::pair<const std::string, tracked>(text, 4))
              .second.value == 4);
    CHECK(tracked::alive == 0);
}
