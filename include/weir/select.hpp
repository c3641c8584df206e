// weir/select.hpp: waits for the first of several things, and performs that one alone.
#ifndef WEIR_SELECT_HPP
#define WEIR_SELECT_HPP

#include "channel.hpp"
#include "task.hpp"

namespace weir
{

namespace detail
{

// A case's `prepare` fills in the C case, and may shorten the timeout. Afterwards each is told by
// `settle` whether it happened, then all `withdraw` what is left, and the chosen one must
// `perform`.
struct select_case {
    static constexpr bool is_timeout = false;

    template <class Other> static void share_with(Other &) noexcept
    {
    }

    static void settle(bool) noexcept
    {
    }

    static void withdraw() noexcept
    {
    }
};

// An item on its way into a channel. Cases that are given the same one share it, since it can be
// moved from only once.
template <class Item, class From> struct outgoing {
    From &&item;
    payload<Item> sent{};
    outgoing *first = nullptr;
    bool is_unsent = false;

    outgoing &packed() noexcept
    {
        return first ? *first : *this;
    }
};

template <class Item, class Fn> struct receive_case : select_case {
    weir_channel *source;
    Fn fn;
    payload<Item> received;

    void prepare(weir_case &native, weir_time &) noexcept
    {
        native.kind = WEIR_RECEIVE;
        native.channel = source;
        native.item = received.data();
    }

    void perform(int status)
    {
        fn(status == 0 ? std::optional<Item>(std::move(received.open())) : std::nullopt);
    }
};

template <class Item, class From, class Fn> struct send_case : select_case {
    weir_channel *target;
    outgoing<Item, From> out;
    Fn fn;

    using select_case::share_with;

    template <class OtherFn> void share_with(send_case<Item, From, OtherFn> &other) noexcept
    {
        if (other.out.is_unsent && std::addressof(other.out.item) == std::addressof(out.item))
            out.first = &other.out;
    }

    // An earlier case of other types has moved from the item, so this one would send what is left.
    template <class OtherItem, class OtherFrom, class OtherFn>
    void share_with(send_case<OtherItem, OtherFrom, OtherFn> &other)
    {
        if constexpr (is_consumed<OtherFrom>) {
            const void *moved = std::addressof(other.out.item);
            if (other.out.is_unsent && moved == std::addressof(out.item))
                throw_status(-EINVAL, "weir::select: an item that another case moves from");
        }
    }

    void prepare(weir_case &native, weir_time &)
    {
        if (!out.first)
            out.sent.pack(std::forward<From>(out.item));
        out.is_unsent = !out.first;
        native.kind = WEIR_SEND;
        native.channel = target;
        native.item = out.packed().sent.data();
    }

    void settle(bool has_happened) noexcept
    {
        if (has_happened) {
            out.packed().sent.forget();
            out.packed().is_unsent = false;
        }
    }

    void withdraw()
    {
        if (out.is_unsent)
            out.sent.template give_back<From>(out.item);
    }

    void perform(int status)
    {
        fn(status == 0);
    }
};

template <class Fn, bool IsTimeout = false> struct plain_case : select_case {
    static constexpr bool is_timeout = IsTimeout;
    weir_case wanted;
    weir_time timeout;
    Fn fn;

    void prepare(weir_case &native, weir_time &select_timeout) noexcept
    {
        native = wanted;
        if (IsTimeout)
            select_timeout = timeout;
    }

    void perform(int)
    {
        fn();
    }
};

} // namespace detail

// The cases of a select. Write them in its call, since they refer to their arguments.

// Calls `fn(item)` with a std::optional, which is empty if the channel is closed.
template <class Item, class Fn>
[[nodiscard]] detail::receive_case<Item, Fn> on_receive(channel<Item> &source, Fn fn)
{
    return {{}, source.native(), std::move(fn), {}};
}

// Calls `fn(true)` once the item is sent, or `fn(false)` if the channel is closed. An item that is
// not sent is left as a failed send leaves it. Several cases may move the same item, to channels of
// one type; any other use of an item that an earlier case moves is an invalid_argument.
template <class Item, class From = Item, class Fn>
[[nodiscard]] detail::send_case<Item, From, Fn> on_send(channel<Item> &target, From &&item, Fn fn)
{
    return {{}, target.native(), {std::forward<From>(item)}, std::move(fn)};
}

// Calls `fn()` when the descriptor is ready, as for wait_fd.
template <class Fn> [[nodiscard]] detail::plain_case<Fn> on_ready(int fd, int events, Fn fn)
{
    weir_case wanted{};
    wanted.kind = WEIR_READY;
    wanted.fd = fd;
    wanted.events = events;
    return {{}, wanted, 0, std::move(fn)};
}

// Calls `fn()` when the task has ended.
template <class Result, class Fn>
[[nodiscard]] detail::plain_case<Fn> on_end(const task<Result> &awaited, Fn fn)
{
    weir_case wanted{};
    wanted.kind = WEIR_ENDED;
    wanted.task = awaited.native();
    return {{}, wanted, 0, std::move(fn)};
}

// Calls `fn()` if no other case is ready by then.
template <class Fn> [[nodiscard]] detail::plain_case<Fn, true> on_timeout(duration timeout, Fn fn)
{
    return {{}, {}, timeout.native(), std::move(fn)};
}

// Waits until a case is ready, performs that one alone, and returns its position.
template <class... Cases> int select(Cases &&...cases)
{
    static_assert(sizeof...(Cases) > 0, "a select needs a case");
    static_assert((int{Cases::is_timeout} + ...) <= 1, "a select has at most one on_timeout");
    weir_case native[sizeof...(Cases)] = {};
    weir_time timeout = WEIR_FOREVER;
    int at = 0, timeout_at = -ETIMEDOUT;
    auto prepare = [&](auto &next) {
        (next.share_with(cases), ...);
        timeout_at = std::decay_t<decltype(next)>::is_timeout ? at : timeout_at;
        next.prepare(native[at++], timeout);
    };
    try {
        (prepare(cases), ...);
    } catch (...) {
        (cases.withdraw(), ...);
        throw;
    }

    int chosen = weir_select(native, at, timeout);
    chosen = chosen == -ETIMEDOUT ? timeout_at : chosen;
    at = 0;
    (cases.settle(at++ == chosen && native[chosen].status == 0), ...);
    (cases.withdraw(), ...);
    check(chosen < 0 ? chosen : 0, "weir::select");
    at = 0;
    ((at++ == chosen ? cases.perform(native[chosen].status) : void()), ...);
    return chosen;
}

} // namespace weir

#endif
