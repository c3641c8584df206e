/* placement.h: plans a pool for this machine, and holds its threads to the plan.
 * The plan never changes once made, so any thread may read it. */
#ifndef HARDWARE_PLACEMENT_H
#define HARDWARE_PLACEMENT_H

#include <weir.h>

struct placement;

/* In place of a worker: the shares of all the active ones, or the creator's mask. */
enum { PIN_TO_ACTIVE = -1, PIN_TO_ALL = -2 };

/* Takes the pool's options: 0 workers means WEIR_WORKERS, else the smaller of mask and quota.
 * The mask is the calling thread's, or the one it would have without placement_bind.
 * It may wait for the loader's lock, so hold none of weir's.
 * Returns 0, -EINVAL, -ENOMEM, WEIR_BAD_WORKERS or WEIR_BAD_PIN. */
int placement_create(struct placement **placement, int workers, weir_pinning pinning);
/* The same for the default pool, which takes the main thread's mask, and warns of a wrong variable
 * and ignores it. */
int placement_create_default(struct placement **placement);
/* Other threads that were bound to it must have ended, or called placement_unbind. NULL is fine. */
void placement_destroy(struct placement *placement);

int placement_workers(const struct placement *placement);
/* Whether the program or the environment has said how many. */
bool placement_has_chosen_workers(const struct placement *placement);
/* From now on, a worker from this number up stands for PIN_TO_ACTIVE. Move each thread again. */
void placement_set_active(struct placement *placement, int active);
/* CPUs usable at once: the smaller of mask and quota. */
int placement_cpus(const struct placement *placement);

/* Gives the calling thread a worker's share, or what stands in its place. Failure is silent. */
void placement_bind(const struct placement *placement, int worker);
/* The same for a thread that has called placement_bind, named by its id in the kernel. */
void placement_move(const struct placement *placement, int os_id, int worker);
/* Gives the calling thread the pool's whole mask. It neither allocates nor locks, so the child of a
 * fork may call it. */
void placement_unbind(const struct placement *placement);

/* All the other workers, nearest first, with ties rotated so that thieves start apart. */
const uint16_t *placement_steal_order(const struct placement *placement, int worker);
/* The worker that was dealt the caller's current CPU; -1 if there is none, or none is pinned. */
int placement_nearest_worker(const struct placement *placement);

/* One thread that is never pinned calls these. Only taskset or a cpuset changes that thread's mask,
 * so between the first two calls it stands for the CPUs that the process may use now. */
void placement_watch_mask(struct placement *placement);
void placement_unwatch_mask(struct placement *placement);
/* Whether it has changed since the last call. If so, move each thread again. */
bool placement_mask_has_changed(struct placement *placement);
/* How many workers that mask and the present quota allow. A count that the user set stands. */
int placement_workers_allowed(struct placement *placement);

/* For atfork handlers. Call the second in both parent and child. */
void placement_before_fork(void);
void placement_after_fork(void);

#endif
