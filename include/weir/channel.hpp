// weir/channel.hpp: a bounded queue of values of one type, for any number of senders and receivers.
#ifndef WEIR_CHANNEL_HPP
#define WEIR_CHANNEL_HPP

#include "block.hpp"
#include "wait.hpp"

#include <iterator>
#include <new>

namespace weir
{

// How a send or a receive with a timeout ended.
enum class transfer { done, closed, timed_out };

namespace detail
{

// Whether making an Item of a `From &&` could leave that emptied.
template <class From>
inline constexpr bool is_consumed =
    std::is_object_v<From> && !std::is_const_v<From> && !std::is_trivially_copyable_v<From>;

// What a send holds while it waits. A conversion cannot be undone, so one that would empty its
// source is left to the receiver if it cannot throw or there is no other way, and else made from a
// copy.
template <class Item, class From> constexpr bool is_held_unconverted()
{
    if constexpr (!is_consumed<From> || std::is_same_v<From, Item> ||
                  std::is_trivially_copyable_v<Item>)
        return false;
    else
        return std::is_move_constructible_v<From> && (std::is_nothrow_constructible_v<Item, From> ||
                                                      !std::is_copy_constructible_v<From> ||
                                                      !std::is_constructible_v<Item, const From &>);
}

template <class Item, class From> decltype(auto) harmless_source(From &&from) noexcept
{
    if constexpr (is_consumed<From> && !std::is_same_v<From, Item> &&
                  !is_held_unconverted<Item, From>()) {
        static_assert(std::is_constructible_v<Item, const From &>,
                      "a failed send would lose this item: convert it to the channel's type first");
        return static_cast<const From &>(from);
    } else {
        return std::forward<From>(from);
    }
}

template <class Value> void move_back(Value &to, Value &from) noexcept
{
    if constexpr (std::is_move_assignable_v<Value>) {
        to = std::move(from);
    } else {
        to.~Value();
        ::new (static_cast<void *>(std::addressof(to))) Value(std::move(from));
    }
}

// An item on the heap, or the makings of one.
template <class Item> struct heap_item {
    virtual ~heap_item() = default;
    virtual Item &open() = 0; // at most once
};

template <class Item, class Held> struct heap_item_of final : heap_item<Item> {
    template <class From> explicit heap_item_of(From &&from) : held(std::forward<From>(from))
    {
    }

    static void *operator new(size_t)
    {
        return block_allocator<heap_item_of>().allocate(1);
    }

    static void operator delete(void *self) noexcept
    {
        block_allocator<heap_item_of>().deallocate(static_cast<heap_item_of *>(self), 1);
    }

    Item &open() override
    {
        if constexpr (std::is_same_v<Held, Item>)
            return held;
        else
            return converted.emplace(std::move(held));
    }

    Held held;
    std::conditional_t<std::is_same_v<Held, Item>, nothing, std::optional<Item>> converted;
};

// What the C channel copies as bytes: the item itself where that is harmless, else its address.
// After a send, call `forget` if the channel has the item, and otherwise `give_back`.
template <class Item, bool IsPlain = std::is_trivially_copyable_v<Item>> class payload
{
  public:
    static constexpr size_t size = sizeof(Item);

    template <class From> void pack(From &&item)
    {
        ::new (data()) Item(harmless_source<Item>(std::forward<From>(item)));
    }

    void *data() noexcept
    {
        return bytes_;
    }

    Item &open() noexcept
    {
        return *std::launder(static_cast<Item *>(data()));
    }

    void forget() noexcept
    {
    }

    template <class From> void give_back(std::remove_reference_t<From> &) noexcept
    {
    }

  private:
    alignas(Item) unsigned char bytes_[sizeof(Item)] = {};
};

template <class Item> class payload<Item, false>
{
  public:
    static constexpr size_t size = sizeof(void *);

    payload() = default;
    payload(const payload &) = delete;
    payload &operator=(const payload &) = delete;
    ~payload()
    {
        delete on_heap_;
    }

    template <class From> void pack(From &&item)
    {
        using held = std::conditional_t<is_held_unconverted<Item, From>(), From, Item>;
        on_heap_ = new heap_item_of<Item, held>(harmless_source<Item>(std::forward<From>(item)));
    }

    void *data() noexcept
    {
        return &on_heap_;
    }

    Item &open()
    {
        return on_heap_->open();
    }

    void forget() noexcept
    {
        on_heap_ = nullptr;
    }

    template <class From>
    void give_back([[maybe_unused]] std::remove_reference_t<From> &item) noexcept
    {
        if constexpr (std::is_same_v<From, Item> || is_held_unconverted<Item, From>())
            move_back(item, static_cast<heap_item_of<Item, From> *>(on_heap_)->held);
    }

  private:
    heap_item<Item> *on_heap_ = nullptr;
};

inline transfer check_transfer(int status, const char *call)
{
    if (status == -EPIPE)
        return transfer::closed;
    return check_in_time(status, call) ? transfer::done : transfer::timed_out;
}

} // namespace detail

// Items may be move-only. One that is not trivially copyable costs an allocation.
template <class Item> class channel
{
  public:
    // With a capacity of 0, a send waits until a receiver takes its item.
    explicit channel(size_t capacity = 0)
    {
        weir_channel *made = nullptr;
        check(weir_channel_create(&made, payload::size, capacity), "weir::channel");
        channel_.reset(made);
    }

    // Waits for room. False if the channel is closed. A send that fails leaves `item` as it was.
    template <class From = Item> bool send(From &&item)
    {
        return try_send(std::forward<From>(item), forever) == transfer::done;
    }

    template <class From = Item>
    [[nodiscard]] transfer try_send(From &&item, duration timeout = no_time)
    {
        payload sent;
        sent.pack(std::forward<From>(item));
        int status = weir_channel_send(native(), sent.data(), timeout.native());
        if (status == 0)
            sent.forget();
        else // NOLINTNEXTLINE(bugprone-use-after-move): it is being assigned
            sent.template give_back<From>(item);
        return detail::check_transfer(status, "weir::channel::send");
    }

    // Waits for the oldest item. Empty once the channel is closed and has no more.
    [[nodiscard]] std::optional<Item> receive()
    {
        std::optional<Item> item;
        (void)try_receive(item, forever);
        return item;
    }

    // Leaves `item` empty unless the transfer is done.
    [[nodiscard]] transfer try_receive(std::optional<Item> &item, duration timeout = no_time)
    {
        payload received;
        item.reset();
        int status = weir_channel_receive(native(), received.data(), timeout.native());
        if (status == 0)
            item.emplace(std::move(received.open()));
        return detail::check_transfer(status, "weir::channel::receive");
    }

    // Ends sending, and wakes all waiters. The items in the channel can still be received.
    void close() noexcept
    {
        weir_channel_close(native());
    }

    // Receives each item in turn, so that `for (Item &item : channel)` ends when it is closed.
    class iterator
    {
      public:
        using iterator_category = std::input_iterator_tag;
        using value_type = Item;
        using difference_type = ptrdiff_t;
        using pointer = Item *;
        using reference = Item &;

        Item &operator*() const noexcept
        {
            return *item_;
        }

        Item *operator->() const noexcept
        {
            return std::addressof(*item_);
        }

        iterator &operator++()
        {
            (void)source_->try_receive(item_, forever);
            return *this;
        }

        bool operator==(const iterator &other) const noexcept
        {
            return item_.has_value() == other.item_.has_value();
        }

        bool operator!=(const iterator &other) const noexcept
        {
            return !(*this == other);
        }

      private:
        friend class channel;
        channel *source_ = nullptr;
        mutable std::optional<Item> item_;
    };

    iterator begin()
    {
        iterator first;
        first.source_ = this;
        ++first;
        return first;
    }

    iterator end() noexcept
    {
        return {};
    }

    weir_channel *native() const noexcept
    {
        return channel_.get();
    }

  private:
    using payload = detail::payload<Item>;

    static int destroy_items(void *native) noexcept
    {
        for (;;) {
            payload left;
            if (weir_channel_receive(static_cast<weir_channel *>(native), left.data(), 0) != 0)
                return 0;
        }
    }

    // Shielded, because a cancelled caller can receive nothing.
    static void destroy(weir_channel *native) noexcept
    {
        if (weir_exit_leaves_channel_(native))
            return detail::keep_for_ever(nullptr, native);
        if constexpr (!std::is_trivially_copyable_v<Item>)
            weir_shield(destroy_items, native);
        weir_channel_destroy(native);
    }

    std::unique_ptr<weir_channel, detail::destroyer<destroy>> channel_;
};

} // namespace weir

#endif
