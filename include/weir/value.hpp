// weir/value.hpp: values that flow down to the work that a call starts, as cancellation does.
#ifndef WEIR_VALUE_HPP
#define WEIR_VALUE_HPP

#include "call.hpp"

#include <memory>

namespace weir
{

// Does for a job what a thread_local does for a thread. The object itself is only the key.
template <class Value> class inherited
{
  public:
    constexpr inherited() noexcept = default;
    inherited(const inherited &) = delete;
    inherited &operator=(const inherited &) = delete;

    // Calls `fn`, which sees `value`, as does all the work that it starts. Keep the value alive
    // until that work has ended.
    template <class Fn> detail::result_t<Fn> with(Value &value, Fn &&fn) const
    {
        void *address = const_cast<std::remove_cv_t<Value> *>(std::addressof(value));
        auto enter = [this, address](weir_fn *call, void *arg) {
            return weir_with(this, address, call, arg);
        };
        return detail::call_through("weir::inherited::with", enter, std::forward<Fn>(fn));
    }

    // The innermost value, or null.
    Value *get() const noexcept
    {
        return static_cast<Value *>(weir_value(this));
    }

  private:
    // Never constant, so that no linker merges two keys.
    [[maybe_unused]] mutable char identity_ = 0;
};

} // namespace weir

#endif
