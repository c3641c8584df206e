/* shadow.hpp: gives each address that C code touches a Relacy variable, which finds data races,
 * and each that it touches atomically a Relacy history of stores. */
#ifndef MODEL_SHADOW_HPP
#define MODEL_SHADOW_HPP

#include "threads.hpp"

#include <algorithm>

constexpr size_t WORD_SIZE = 8, MOST_WORDS = 1 << 14;

struct variable {
    rl::var_data_impl<MODEL_THREADS> clocks;
    const void *last_code[MODEL_THREADS];
};

struct history {
    rl::atomic_data_impl<MODEL_THREADS> stores;
    uint64_t values[rl::atomic_history_size];
    size_t size;
};

/* A word has one variable until part of it is touched alone, and then one for each byte. */
struct word {
    uintptr_t address;
    bool is_split;
    variable *variables[WORD_SIZE];
    history *histories[WORD_SIZE];
    word **slot;
};

/* Static, because Relacy takes over operator new. */
template <typename type, size_t capacity> struct arena {
    alignas(type) char bytes[capacity * sizeof(type)];
    size_t used;

    template <typename... arguments> type *make(const arguments &...from)
    {
        REQUIRE(used < capacity);
        return new (&begin()[used++]) type(from...);
    }
    type *begin()
    {
        return reinterpret_cast<type *>(bytes);
    }
    type *end()
    {
        return begin() + used;
    }
};

static arena<word, MOST_WORDS> words;
static arena<variable, 2 * MOST_WORDS> variables;
static arena<history, MOST_WORDS> histories;
static word *word_table[2 * MOST_WORDS];

static void shadow_reset()
{
    for (word &entry : words)
        *entry.slot = nullptr;
    words.used = variables.used = histories.used = 0;
}

static word &word_at(uintptr_t address)
{
    address -= address % WORD_SIZE;
    size_t index = (address * UINT64_C(0x9e3779b97f4a7c15) >> 40) % std::size(word_table);
    while (word_table[index] && word_table[index]->address != address)
        index = (index + 1) % std::size(word_table);
    if (!word_table[index]) {
        word_table[index] = words.make();
        word_table[index]->address = address;
        word_table[index]->variables[0] = variables.make();
        word_table[index]->slot = &word_table[index];
    }
    return *word_table[index];
}

[[noreturn]] static void report_race(const variable &raced, bool writes, const void *code)
{
    const void *other = nullptr;
    for (int index = 0; index < MODEL_THREADS; index++) {
        rl::timestamp_t known = this_thread().acq_rel_order_[index];
        if (known < raced.clocks.store_acq_rel_timestamp_[index] ||
            (writes && known < raced.clocks.load_acq_rel_timestamp_[index]))
            other = raced.last_code[index];
    }
    static char message[80];
    (void)snprintf(message, sizeof message, "code@%p against code@%p", code, other);
    rl::ctx().fail_test(message, rl::test_result_data_race, RL_INFO);
    abort();
}

/* Touches the bytes [from, to) of the word. */
static void word_access(word &entry, size_t from, size_t to, bool writes, const void *code)
{
    if (!entry.is_split && to - from < WORD_SIZE) {
        entry.is_split = true;
        for (size_t byte = 1; byte < WORD_SIZE; byte++)
            entry.variables[byte] = variables.make(*entry.variables[0]);
    }
    for (size_t byte = from; byte < (entry.is_split ? to : 1); byte++) {
        variable &touched = *entry.variables[byte];
        if (!(writes ? touched.clocks.store(this_thread()) : touched.clocks.load(this_thread())))
            report_race(touched, writes, code);
        touched.last_code[model_thread_index()] = code;
    }
    /* A plain write begins the life of a new atomic object. */
    for (size_t byte = 0; writes && byte < to; byte++) {
        if (entry.histories[byte] && byte + entry.histories[byte]->size > from)
            entry.histories[byte] = nullptr;
    }
}

void model_access(const void *address, size_t size, bool writes, const void *code)
{
    heap_check_live(address, code);
    uintptr_t start = reinterpret_cast<uintptr_t>(address), end = start + size;
    /* Only freeing is this large, and a word that nothing has touched cannot race with that. */
    if (size / WORD_SIZE > MOST_WORDS / 16) {
        for (word &entry : words) {
            if (entry.address >= start && entry.address < end)
                word_access(entry, 0, WORD_SIZE, writes, code);
        }
        return;
    }
    while (start < end) {
        word &entry = word_at(start);
        word_access(entry, start - entry.address, std::min(end - entry.address, WORD_SIZE), writes,
                    code);
        start = entry.address + WORD_SIZE;
    }
}

/* Begins with what memory holds, as a store that comes before everything. */
static history *history_create(const void *address, size_t size)
{
    history *made = histories.make();
    unsigned first = this_thread().atomic_init(&made->stores);
    std::fill_n(made->stores.history_[first].first_seen_order_, MODEL_THREADS, rl::timestamp_t(-1));
    made->values[first] = 0;
    memcpy(&made->values[first], address, size);
    made->size = size;
    return made;
}

/* Like a plain read, an atomic operation races with plain writes alone. */
static history &history_at(const void *address, size_t size, const void *code)
{
    model_access(address, size, false, code);
    uintptr_t start = reinterpret_cast<uintptr_t>(address);
    history *&found = word_at(start).histories[start % WORD_SIZE];
    /* A stack's memory is also reused by writes that the compiler does not report. */
    if (!found || found->size != size ||
        memcmp(&found->values[found->stores.current_index_ % rl::atomic_history_size], address,
               size) != 0)
        found = history_create(address, size);
    return *found;
}

#endif
