// program.cpp: a user's C++ program, which each way of installing weir must build.
#include <weir.hpp>

int main()
try {
    std::atomic<int64_t> sum{0};
    weir::both([&] { weir::for_each(0, 100, [&](int64_t i) { sum += i; }); }, [&] { sum += 100; });
    std::puts(weir::spawn([&] { return std::to_string(sum); }).join().c_str());
    return sum == 5050 ? 0 : 1;
} catch (const std::exception &error) {
    std::puts(error.what());
    return 1;
}
