// throws.cpp: a user's program in which link-time optimisation could merge its frames with weir's,
// which let no exception through.
#include <weir.hpp>

int main(int count, char **)
{
    try {
        weir::pool pool(2);
        pool.run([] {
            weir::for_each(0, 10, [](int64_t) { weir::sleep_for(std::chrono::milliseconds(1)); });
        });
        weir::shield([count] { throw count; });
    } catch (int thrown) {
        std::printf("caught %d\n", thrown);
        return 0;
    }
    return 1;
}
