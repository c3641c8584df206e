// weir/scratch.hpp: reusable objects for tasks, forks and nodes, each held by one user at a time.
#ifndef WEIR_SCRATCH_HPP
#define WEIR_SCRATCH_HPP

#include "error.hpp"

#include <functional>
#include <memory>

namespace weir
{

// Objects are made as they are needed, and destroyed with the scratch. Declare it before whatever
// uses it.
template <class Object> class scratch
{
    static_assert(alignof(Object) <= 128, "a slot is aligned to 128 bytes");

    // The object is made by its first user, so an exception never crosses weir's frames.
    struct slot {
        alignas(Object) unsigned char bytes[sizeof(Object)];
        Object *object;
    };

    struct giver {
        weir_scratch *owner;

        void operator()(void *held) const noexcept
        {
            weir_scratch_give(owner, held);
        }
    };

  public:
    // Holds an object until it is destroyed. It may be moved, and kept across waits.
    class lease
    {
      public:
        Object &operator*() const noexcept
        {
            return *slot_->object;
        }
        Object *operator->() const noexcept
        {
            return slot_->object;
        }

      private:
        friend class scratch;

        lease(weir_scratch *owner, void *held) noexcept
            : slot_(static_cast<slot *>(held), giver{owner})
        {
        }

        std::unique_ptr<slot, giver> slot_;
    };

    scratch() : scratch([] { return Object(); })
    {
    }

    // `make` returns a new object, and may be called on several threads at once. `finish` gets each
    // object in turn as the scratch is destroyed, and must not throw.
    explicit scratch(std::function<Object()> make, std::function<void(Object &)> finish = nullptr)
        : make_(std::move(make)), finish_(std::move(finish))
    {
        weir_scratch_spec spec{sizeof(slot), nullptr, finish_slot, this, {}};
        check(weir_scratch_create(&scratch_, &spec), "weir::scratch");
    }

    scratch(const scratch &) = delete;
    scratch &operator=(const scratch &) = delete;

    ~scratch()
    {
        weir_scratch_destroy(scratch_);
    }

    // Passes on an exception from `make`.
    [[nodiscard]] lease take()
    {
        void *held = nullptr;
        check(weir_scratch_take(scratch_, &held), "weir::scratch::take");
        lease taken(scratch_, held);
        if (!taken.slot_->object)
            taken.slot_->object = ::new (taken.slot_->bytes) Object(make_());
        return taken;
    }

  private:
    static void finish_slot(void *held, void *arg) noexcept
    {
        Object *object = static_cast<slot *>(held)->object;
        const auto &finish = static_cast<scratch *>(arg)->finish_;
        if (object && finish)
            finish(*object);
        if (object)
            object->~Object();
    }

    std::function<Object()> make_;
    std::function<void(Object &)> finish_;
    weir_scratch *scratch_ = nullptr;
};

} // namespace weir

#endif
