// weir/pipeline.hpp: a stream through typed stages, in bounded memory.
#ifndef WEIR_PIPELINE_HPP
#define WEIR_PIPELINE_HPP

#include "pool.hpp"
#include "wait.hpp"

#include <cstddef>
#include <new>
#include <tuple>

namespace weir
{

namespace detail
{
template <class Read, class... Stages> class pipeline;
}

// Each setter stands for the field of weir_pipeline_spec that has its name.
class pipeline_options
{
  public:
    pipeline_options &pool(const weir::pool &where) noexcept
    {
        native_.pool = where.native();
        return *this;
    }
    pipeline_options &limit(int most) noexcept
    {
        native_.limit = most;
        return *this;
    }
    pipeline_options &window(int most) noexcept
    {
        native_.window = most;
        return *this;
    }
    pipeline_options &share_threads(bool shares = true) noexcept
    {
        native_.share_threads = shares;
        return *this;
    }
    pipeline_options &token(const weir::token &canceller) noexcept
    {
        native_.token = canceller.native();
        return *this;
    }
    pipeline_options &name(const char *text) noexcept
    {
        native_.name = text;
        return *this;
    }

  private:
    template <class, class...> friend class detail::pipeline;
    weir_pipeline_spec native_{};
};

namespace detail
{

template <class Fn, bool InOrder> struct stage {
    static constexpr bool in_order = InOrder;
    Fn fn;
};

template <class> inline constexpr bool is_stage = false;
template <class Fn, bool InOrder> inline constexpr bool is_stage<stage<Fn, InOrder>> = true;

// A stage is given its item to move from, unless it takes a plain reference.
template <class Fn, class Item> decltype(auto) call_stage(Fn &fn, Item &item)
{
    if constexpr (std::is_invocable_v<Fn &, Item &&>)
        return fn(std::move(item));
    else
        return fn(item);
}

// The type of the item after a stage. One that returns void passes on the item that it was given.
template <class Stage, class Item>
using stage_result_t =
    std::decay_t<decltype(call_stage(std::declval<Stage &>().fn, std::declval<Item &>()))>;
template <class Stage, class Item>
using item_after_t = std::conditional_t<std::is_void_v<stage_result_t<Stage, Item>>, Item,
                                        stage_result_t<Stage, Item>>;

// The zeroed memory that weir gives an item. The item itself follows it, once aligned.
struct slot {
    void (*destroy)(slot &holder); // null while it is empty

    template <class Item> static constexpr size_t size_for() noexcept
    {
        size_t size = sizeof(slot) + alignof(Item) + sizeof(Item);
        return (size + alignof(slot) - 1) / alignof(slot) * alignof(slot);
    }

    template <class Item> void *place() noexcept
    {
        void *start = this + 1;
        size_t room = alignof(Item) + sizeof(Item);
        return std::align(alignof(Item), sizeof(Item), start, room);
    }

    template <class Item> Item &get() noexcept
    {
        return *std::launder(static_cast<Item *>(place<Item>()));
    }

    template <class Item> void put(Item item)
    {
        clear();
        ::new (place<Item>()) Item(std::move(item));
        destroy = [](slot &holder) { holder.get<Item>().~Item(); };
    }

    void clear() noexcept
    {
        if (destroy)
            std::exchange(destroy, nullptr)(*this);
    }
};

template <class Read, class... Stages> class pipeline
{
  public:
    explicit pipeline(Read &read, Stages &...stages) noexcept : read_(read), stages_(stages...)
    {
    }

    void run(const pipeline_options &options)
    {
        weir_pipeline_spec spec = options.native_;
        weir_stage stages[count] = {};
        spec.item_size = describe<0, first_item>(stages);
        spec.read = read_item;
        spec.item_finish = [](void *holder, void *) { static_cast<slot *>(holder)->clear(); };
        spec.stages = stages;
        spec.stage_count = static_cast<int>(count);
        failed_.check(weir_pipeline(&spec, this), "weir::pipeline");
    }

  private:
    static constexpr size_t count = sizeof...(Stages);
    using first_item = typename std::invoke_result_t<Read &>::value_type;
    template <size_t Index> using stage_at = std::tuple_element_t<Index, std::tuple<Stages...>>;

    // Fills in the stages from this one on. Returns the size of a slot that suits all their items.
    template <size_t Index, class Item> static size_t describe(weir_stage *stages) noexcept
    {
        stages[Index].fn = run_stage<Index, Item>;
        stages[Index].in_order = stage_at<Index>::in_order;
        size_t size = slot::size_for<Item>(), later = 0;
        if constexpr (Index + 1 < count)
            later = describe<Index + 1, item_after_t<stage_at<Index>, Item>>(stages);
        return size > later ? size : later;
    }

    static int read_item(void *holder, void *arg) noexcept
    {
        auto *self = static_cast<pipeline *>(arg);
        return self->failed_.guard([&] {
            auto item = self->read_();
            if (!item)
                return WEIR_STOP;
            static_cast<slot *>(holder)->put(std::move(*item));
            return 0;
        });
    }

    template <size_t Index, class Item> static int run_stage(void *holder, void *arg) noexcept
    {
        auto *self = static_cast<pipeline *>(arg);
        return self->failed_.guard([&] {
            slot &held = *static_cast<slot *>(holder);
            auto &fn = std::get<Index>(self->stages_).fn;
            if constexpr (Index + 1 == count) {
                static_cast<void>(call_stage(fn, held.get<Item>()));
                held.clear();
            } else if constexpr (std::is_void_v<stage_result_t<stage_at<Index>, Item>>) {
                fn(held.get<Item>()); // not moved from, since the next stage gets it too
            } else {
                held.put(call_stage(fn, held.get<Item>()));
            }
            return 0;
        });
    }

    Read &read_;
    std::tuple<Stages &...> stages_;
    failure failed_;
};

} // namespace detail

// A stage that works on several items at once.
template <class Fn> detail::stage<Fn, false> parallel(Fn fn)
{
    return {std::move(fn)};
}

// A stage that takes one item at a time, in the order in which they were read.
template <class Fn> detail::stage<Fn, true> in_order(Fn fn)
{
    return {std::move(fn)};
}

// Calls `read()` until it returns an empty std::optional, and passes each item through the stages.
// A stage returns the item for the next, of any type, or void to pass on its own. The first
// exception cancels the other stages, and is rethrown once all have ended.
template <class Read, class... Stages>
void pipeline(const pipeline_options &options, Read &&read, Stages... stages)
{
    static_assert(sizeof...(Stages) > 0 && (detail::is_stage<Stages> && ...),
                  "wrap each of one or more stages in weir::parallel or weir::in_order");
    detail::pipeline<Read, Stages...>(read, stages...).run(options);
}

template <class Read, class... Stages, class = std::invoke_result_t<Read &>>
void pipeline(Read &&read, Stages... stages)
{
    weir::pipeline(pipeline_options(), read, std::move(stages)...);
}

} // namespace weir

#endif
