// weir/time.hpp: takes any std::chrono duration where weir wants one.
#ifndef WEIR_TIME_HPP
#define WEIR_TIME_HPP

#include <weir.h>

#include <chrono>

namespace weir
{

// Rounds up to whole nanoseconds. One that is too long to count, such as hours::max(), is for ever.
class duration
{
  public:
    template <class Count, class Period>
    constexpr duration(std::chrono::duration<Count, Period> length) noexcept
        : nanoseconds_(round_up(std::chrono::duration<double, std::nano>(length).count()))
    {
    }

    // As an argument of the C interface.
    constexpr weir_time native() const noexcept
    {
        return nanoseconds_;
    }

    // As a field of its structs, where 0 would mean no timeout.
    constexpr weir_time native_field() const noexcept
    {
        return nanoseconds_ > 0 ? nanoseconds_ : -1;
    }

  private:
    static constexpr weir_time round_up(double nanoseconds) noexcept
    {
        if (!(nanoseconds > 0))
            return 0;
        if (nanoseconds >= static_cast<double>(WEIR_FOREVER))
            return WEIR_FOREVER;
        auto whole = static_cast<weir_time>(nanoseconds);
        return static_cast<double>(whole) < nanoseconds ? whole + 1 : whole;
    }

    weir_time nanoseconds_;
};

inline constexpr duration forever = std::chrono::nanoseconds::max();
inline constexpr duration no_time = std::chrono::nanoseconds::zero();

} // namespace weir

#endif
