/* operations.hpp: model.h's atomics. Relacy decides which store each load reads, and what it
 * orders. Memory itself always holds the latest value. */
#ifndef MODEL_OPERATIONS_HPP
#define MODEL_OPERATIONS_HPP

#include "shadow.hpp"

static uint64_t truncated(uint64_t value, size_t size)
{
    return size == sizeof value ? value : value & ((UINT64_C(1) << 8 * size) - 1);
}

static uint64_t latest_value(const history &object)
{
    return object.values[object.stores.current_index_ % rl::atomic_history_size];
}

static void note(const model_site &site, const char *what, const void *address, uint64_t value)
{
    if (!rl::ctx().collecting_history())
        return;
    char message[96];
    (void)snprintf(message, sizeof message, "<%p> %s %#llx", address, what,
                   static_cast<unsigned long long>(value));
    rl::ctx().exec_log_msg(info_of(site), message);
}

static void write_through(history &object, unsigned index, void *address, uint64_t value)
{
    object.values[index] = truncated(value, object.size);
    memcpy(address, &value, object.size);
}

static unsigned record_update(history &object, int order)
{
    bool is_unseen;
    switch (order) {
    case __ATOMIC_RELAXED:
        return this_thread().atomic_rmw_relaxed(&object.stores, is_unseen);
    case __ATOMIC_ACQUIRE:
        return this_thread().atomic_rmw_acquire(&object.stores, is_unseen);
    case __ATOMIC_RELEASE:
        return this_thread().atomic_rmw_release(&object.stores, is_unseen);
    case __ATOMIC_ACQ_REL:
        return this_thread().atomic_rmw_acq_rel(&object.stores, is_unseen);
    default:
        return this_thread().atomic_rmw_seq_cst(&object.stores, is_unseen);
    }
}

static uint64_t updated(enum model_update update, uint64_t value, uint64_t operand)
{
    switch (update) {
    case MODEL_ADD:
        return value + operand;
    case MODEL_SUBTRACT:
        return value - operand;
    case MODEL_OR:
        return value | operand;
    case MODEL_AND:
        return value & operand;
    default:
        return operand;
    }
}

uint64_t model_load(const void *address, size_t size, int order, model_site site)
{
    model_step();
    history &object = history_at(address, size, __builtin_return_address(0));
    rl::thread_info_base &thread = this_thread();
    unsigned index = order == __ATOMIC_RELAXED   ? thread.atomic_load_relaxed(&object.stores)
                     : order == __ATOMIC_ACQUIRE ? thread.atomic_load_acquire(&object.stores)
                                                 : thread.atomic_load_seq_cst(&object.stores);
    REQUIRE(index < rl::atomic_history_size);
    uint64_t value = object.values[index];
    note(site, value == latest_value(object) ? "loads" : "loads STALE", address, value);
    return value;
}

void model_store(void *address, size_t size, uint64_t value, int order, model_site site)
{
    model_step();
    history &object = history_at(address, size, __builtin_return_address(0));
    rl::thread_info_base &thread = this_thread();
    unsigned index = order == __ATOMIC_RELAXED   ? thread.atomic_store_relaxed(&object.stores)
                     : order == __ATOMIC_RELEASE ? thread.atomic_store_release(&object.stores)
                                                 : thread.atomic_store_seq_cst(&object.stores);
    write_through(object, index, address, value);
    note(site, "stores", address, latest_value(object));
}

uint64_t model_update(void *address, size_t size, enum model_update update, uint64_t operand,
                      int order, model_site site)
{
    model_step();
    history &object = history_at(address, size, __builtin_return_address(0));
    uint64_t earlier = latest_value(object);
    write_through(object, record_update(object, order), address, updated(update, earlier, operand));
    note(site, "updates to", address, latest_value(object));
    return earlier;
}

uint64_t model_compare_swap(void *address, size_t size, uint64_t expected, uint64_t value,
                            int order, model_site site)
{
    model_step();
    history &object = history_at(address, size, __builtin_return_address(0));
    uint64_t found = latest_value(object);
    bool matches = found == truncated(expected, size);
    if (matches)
        write_through(object, record_update(object, order), address, value);
    else if (order == __ATOMIC_RELAXED || order == __ATOMIC_RELEASE)
        this_thread().atomic_load_relaxed_rmw(&object.stores);
    else
        this_thread().atomic_load_acquire_rmw(&object.stores);
    note(site, matches ? "swaps to" : "fails to swap", address, latest_value(object));
    return found;
}

void model_fence(model_site site)
{
    model_step();
    rl::preemption_disabler stays(rl::ctx());
    rl::atomic_thread_fence(rl::mo_seq_cst, info_of(site));
}

void model_fence_all_threads()
{
    model_step();
    rl::systemwide_fence(RL_INFO);
}

#endif
