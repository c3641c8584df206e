/* gate_entry.c: how spawners get a place in the backlog. */
#include "task/group.h"

/* Waking a spawner for each place costs more than a short member does. So it first waits for half
 * the backlog to go, which idles nobody, but only for this long. */
#define SPAWNER_PATIENCE WEIR_US(200)
enum { PATIENT_BACKLOG = 32, LOBBY_LEAST_QUEUE = 8 };

void gate_empty_lobby(struct gate *gate, bool may_stay_open)
{
    struct lobby *lobby = &gate->lobby;
    if (!gate->lobby_is_open)
        return;
    lock_acquire(&lobby->lock);
    gate->lobby_is_open = may_stay_open && lobby->arrivals.first;
    list_splice(&gate->pending, &lobby->arrivals);
    if (!gate->lobby_is_open) {
        gate->queued -= lobby->places;
        lobby->places = 0;
    }
    lock_release(&lobby->lock);
}

void gate_lock_whole(struct gate *gate)
{
    lock_acquire(&gate->lock);
    gate_empty_lobby(gate, false);
}

static void gate_open_lobby(struct gate *gate)
{
    if (gate->queued < LOBBY_LEAST_QUEUE || gate->queued >= gate->backlog)
        return;
    lock_acquire(&gate->lobby.lock);
    gate->lobby.places = gate->backlog - gate->queued;
    lock_release(&gate->lobby.lock);
    gate->queued = gate->backlog;
    gate->lobby_is_open = true;
}

static bool lobby_try_enter(struct lobby *lobby, weir_task *task)
{
    lock_acquire(&lobby->lock);
    bool has_place = lobby->places > 0;
    if (has_place) {
        lobby->places--;
        task->is_pending = true;
        list_append(&lobby->arrivals, &task->work.link);
    }
    lock_release(&lobby->lock);
    return has_place;
}

/* Needs the lock, and releases it. WAITER_UNCLAIMED: try again, without patience. */
static int gate_await_place(weir_group *group, weir_time deadline, bool may_be_patient)
{
    struct gate *gate = &group->gate;
    if (deadline == 0) {
        lock_release(&gate->lock);
        return -EAGAIN;
    }
    bool is_patient = may_be_patient && !gate->spawners.first && deadline == WEIR_FOREVER &&
                      gate->backlog >= PATIENT_BACKLOG;
    gate->spawner_is_patient = is_patient;
    struct waiter waiter;
    waiter_init_cancellable(&waiter, WAIT_BACKLOG, group);
    waiter.scopes[1] = group->scope;
    int status = waiter_park_in(&waiter, &gate->spawners, &gate->lock,
                                is_patient ? deadline_after(SPAWNER_PATIENCE) : deadline);
    return is_patient && status == -ETIMEDOUT ? WAITER_UNCLAIMED : status;
}

int gate_reserve(weir_group *group, const struct patience *patience)
{
    struct gate *gate = &group->gate;
    int status = WAITER_UNCLAIMED;
    for (bool is_first_try = true; status == WAITER_UNCLAIMED; is_first_try = false) {
        lock_acquire(&gate->lock);
        if (gate->spawners.first && gate->spawner_is_patient) {
            /* It came first, so it must not be passed over. */
            gate->spawner_is_patient = false;
            gate_unlock(group);
            lock_acquire(&gate->lock);
        }
        gate_empty_lobby(gate, false);
        if (patience->is_exempt || gate_has_room(gate)) {
            gate->queued++;
            lock_release(&gate->lock);
            return 0;
        }
        status = gate_await_place(group, patience->deadline, is_first_try);
    }
    return status;
}

static void gate_append(struct gate *gate, weir_task *task)
{
    task->is_pending = true;
    list_append(&gate->pending, &task->work.link);
}

bool gate_try_enter(weir_group *group, weir_task *task)
{
    struct gate *gate = &group->gate;
    if (lobby_try_enter(&gate->lobby, task))
        return true;
    gate_lock_whole(gate);
    bool has_room = !gate->spawners.first && gate_has_room(gate);
    if (has_room) {
        gate->queued++;
        gate_append(gate, task);
        gate_open_lobby(gate);
    }
    gate_unlock(group);
    return has_room;
}

void gate_unreserve(weir_group *group)
{
    lock_acquire(&group->gate.lock);
    group->gate.queued--;
    gate_unlock(group);
}

void gate_enter(weir_group *group, weir_task *task)
{
    gate_lock_whole(&group->gate);
    gate_append(&group->gate, task);
    gate_unlock(group);
}
