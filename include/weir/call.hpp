// weir/call.hpp: passes a callable through the C interface, and brings back its result.
#ifndef WEIR_CALL_HPP
#define WEIR_CALL_HPP

#include "error.hpp"

#include <functional>
#include <optional>
#include <type_traits>

namespace weir
{

// Stands for the result of a callable that returns void.
struct nothing {
};

namespace detail
{

// An rvalue reference would dangle once its callable is gone, so it becomes a value.
template <class Result>
using kept_t = std::conditional_t<std::is_lvalue_reference_v<Result>, Result,
                                  std::remove_cv_t<std::remove_reference_t<Result>>>;
template <class Fn> using result_t = kept_t<std::invoke_result_t<Fn>>;

template <class Result>
using stored_t = std::conditional_t<
    std::is_void_v<Result>, nothing,
    std::conditional_t<std::is_reference_v<Result>,
                       std::reference_wrapper<std::remove_reference_t<Result>>, Result>>;

template <class Fn> stored_t<result_t<Fn>> invoke_stored(Fn &&fn)
{
    if constexpr (std::is_void_v<result_t<Fn>>) {
        std::forward<Fn>(fn)();
        return {};
    } else {
        return std::forward<Fn>(fn)();
    }
}

template <class Result> Result from_stored(stored_t<Result> &stored)
{
    if constexpr (std::is_reference_v<Result>)
        return stored.get();
    else if constexpr (!std::is_void_v<Result>)
        return std::move(stored);
}

// A C callback whose argument points at a callable, which must not throw.
template <class Fn> int trampoline(void *fn) noexcept
{
    return (*static_cast<Fn *>(fn))();
}

// `enter(callback, arg)` is a C function that makes one call and returns its status.
template <class Enter, class Fn> result_t<Fn> call_through(const char *name, Enter enter, Fn &&fn)
{
    failure failed;
    std::optional<stored_t<result_t<Fn>>> result;
    auto call = [&] {
        return failed.guard([&] {
            result.emplace(invoke_stored(std::forward<Fn>(fn)));
            return 0;
        });
    };
    failed.check(enter(trampoline<decltype(call)>, &call), name);
    return from_stored<result_t<Fn>>(*result);
}

} // namespace detail

} // namespace weir

#endif
