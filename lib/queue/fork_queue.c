/* fork_queue.c: moves jobs from private to public, and from public to a thief. */
#include "queue/fork_queue.h"

#include "base/thread.h"
#include "platform/barrier.h"
#include "platform/clock.h"
#include "platform/misuse.h"
#include "queue/registry.h"
#include "queue/urgency.h"

/* NOLINTNEXTLINE(performance-no-int-to-ptr): a mark, never followed */
__thread struct weir_forks_ weir_forks_v1_ WEIR_TLS_MODEL_ = {NO_OLDER_JOB, NULL, 0};

static struct link *job_link(weir_job *job)
{
    return (struct link *)(void *)job->links_;
}

static weir_job *job_of_link(struct link *link)
{
    return CONTAINER_OF(link, weir_job, links_);
}

static void fork_queue_set_state(struct fork_queue *fork_queue, unsigned privacy)
{
    unsigned state = privacy | (list_is_empty(&fork_queue->jobs) ? 0 : FORK_QUEUE_HAS_JOBS);
    if (UNLIKELY(atomic_get(&fork_queue->is_transient, RELAXED)))
        registry_set_listed(fork_queue->registry, fork_queue, state != 0);
    /* Release: pairs with fork_queue_state(). */
    atomic_set(&fork_queue->state, state, RELEASE);
}

static bool job_is_private(weir_job *job)
{
    return job && job != NO_OLDER_JOB && atomic_get(&job->older_, RELAXED);
}

static bool job_is_urgent(const weir_job *job)
{
    return context_priority(job->context_) == WEIR_HIGH;
}

/* Call once the queue's state shows its newest job. */
static void fork_queue_note_urgency(struct fork_queue *fork_queue)
{
    if (UNLIKELY(job_is_urgent(job_of_link(fork_queue->jobs.last))))
        urgency_note(fork_queue->registry->urgent, URGENT_FORKS);
}

/* Appends the private jobs, oldest first. */
static bool fork_queue_append_private(struct fork_queue *fork_queue, weir_job *newest)
{
    void *context = fork_queue->forks->context;
    struct link *first = NULL;
    for (weir_job *job = newest, *older; job_is_private(job); job = older) {
        older = atomic_get(&job->older_, RELAXED);
        atomic_set(&job->older_, NULL, RELAXED);
        atomic_set(&job->state_, 0, RELAXED);
        job->context_ = context;
        job_link(job)->next = first;
        first = job_link(job);
    }
    for (struct link *link = first, *next; link; link = next) {
        next = link->next;
        list_append(&fork_queue->jobs, link);
    }
    return first != NULL;
}

/* The value of `open` that lets the owner keep its jobs private, or 0 if it may not. */
static uintptr_t fork_queue_opening(void)
{
    /* A debug build checks the order of every reclaim. */
    if (DEBUG_BUILD)
        return 0;
    if (barrier_is_asymmetric())
        return UINTPTR_MAX;
    /* No rescue works once the barrier is withdrawn, and TSan hears of a job only by the lock. */
    return barrier_is_symmetric() && !tsan_is_present() ? OPEN_TO_FORKS_ONLY : 0;
}

/* The owner publishes everything, and opens the private path if thieves have enough. */
static bool fork_queue_publish_locked(struct fork_queue *fork_queue, bool may_open)
{
    struct weir_forks_ *forks = fork_queue->forks = &weir_forks_v1_;
    bool published = fork_queue_append_private(fork_queue, atomic_get(&forks->newest, RELAXED));
    uintptr_t open = may_open && !list_is_empty(&fork_queue->jobs) ? fork_queue_opening() : 0;
    atomic_set(&forks->newest, NO_OLDER_JOB, RELAXED);
    atomic_set(&forks->open, open, RELAXED);
    fork_queue_set_state(fork_queue, open ? FORK_QUEUE_PRIVATE : 0);
    if (published)
        fork_queue_note_urgency(fork_queue);
    return published;
}

bool fork_queue_publish(struct fork_queue *fork_queue)
{
    lock_acquire(&fork_queue->lock);
    bool published = fork_queue_publish_locked(fork_queue, true);
    lock_release(&fork_queue->lock);
    return published;
}

NOINLINE bool fork_queue_flush_slowly(struct fork_queue *fork_queue)
{
    lock_acquire(&fork_queue->lock);
    bool published = fork_queue_publish_locked(fork_queue, false);
    lock_release(&fork_queue->lock);
    return published;
}

static bool fork_queue_remove_unless_stolen(struct fork_queue *fork_queue, weir_job *job)
{
    if (atomic_get(&job->state_, RELAXED) & (JOB_STOLEN | JOB_DONE))
        return false;
    list_remove(&fork_queue->jobs, job_link(job));
    return true;
}

void fork_report_disorder(void)
{
    misuse("weir_reclaim out of order: reclaim each job once, newest first, where it was forked");
}

bool fork_queue_reclaim(struct fork_queue *fork_queue, weir_job *job, bool *won)
{
    lock_acquire(&fork_queue->lock);
    if (!job_is_private(job) && job->context_ != context_current())
        fork_report_disorder();
    *won = job_is_private(job) || fork_queue_remove_unless_stolen(fork_queue, job);
    bool published = fork_queue_publish_locked(fork_queue, *won);
    lock_release(&fork_queue->lock);
    return published;
}

void fork_queue_append_offer(struct fork_queue *fork_queue, struct offer *offer)
{
    atomic_set(&offer->job.state_, JOB_OFFER, RELAXED);
    list_append(&fork_queue->jobs, job_link(&offer->job));
    fork_queue_set_state(fork_queue, atomic_get(&fork_queue->state, RELAXED));
    fork_queue_note_urgency(fork_queue);
}

void fork_queue_offer(struct fork_queue *fork_queue, struct offer *offer)
{
    lock_acquire(&fork_queue->lock);
    (void)fork_queue_publish_locked(fork_queue, false);
    fork_queue_append_offer(fork_queue, offer);
    lock_release(&fork_queue->lock);
}

/* Asks the owner for more, if that was the last. */
static void fork_queue_note_removal(struct fork_queue *fork_queue)
{
    if (!list_is_empty(&fork_queue->jobs))
        return;
    bool is_private = atomic_get(&fork_queue->state, RELAXED) & FORK_QUEUE_PRIVATE;
    if (is_private) {
        atomic_set(&fork_queue->forks->open, 0, RELAXED);
        atomic_set(&fork_queue->requested_at, clock_rough(), RELAXED);
    }
    fork_queue_set_state(fork_queue, is_private ? FORK_QUEUE_PRIVATE |
                                                      FAULT_POINT(ask_again, FORK_QUEUE_REQUESTED)
                                                : 0);
}

bool fork_queue_withdraw(struct fork_queue *fork_queue, struct offer *offer)
{
    lock_acquire(&fork_queue->lock);
    bool won = fork_queue_remove_unless_stolen(fork_queue, &offer->job);
    if (won)
        fork_queue_note_removal(fork_queue);
    lock_release(&fork_queue->lock);
    return won;
}

bool fork_queue_withdraw_untouched(struct fork_queue *fork_queue, struct offer *offer)
{
    lock_acquire(&fork_queue->lock);
    bool won = !offer->was_taken;
    if (won) {
        list_remove(&fork_queue->jobs, job_link(&offer->job));
        fork_queue_note_removal(fork_queue);
    }
    lock_release(&fork_queue->lock);
    return won;
}

/* Every theft on the way is alive, because the job's forker cannot return past the lock. */
static bool job_descends_from(const weir_job *job, const weir_job *join, size_t depth)
{
    const struct theft *theft = ((const struct context *)job->context_)->theft;
    while (theft_depth(theft) > depth + 1)
        theft = theft->outer;
    return FAULT_POINT(related_job, theft && theft->join == join);
}

static weir_job *fork_queue_find(struct fork_queue *fork_queue, const weir_job *join, size_t depth)
{
    struct link *link = fork_queue->jobs.first;
    for (int looked = 0; link && looked < JOINER_REACH; looked++, link = link->next) {
        if (!join || job_descends_from(job_of_link(link), join, depth))
            return job_of_link(link);
    }
    return NULL;
}

/* A later thief has another queue's lock, and so must not write it. */
static void offer_note_taken(struct offer *offer)
{
    if (!offer->was_taken)
        offer->was_taken = true;
}

/* Thieves that queued for the lock would keep the owner from it, and most would find nothing. */
static bool fork_queue_lock_for_thief(struct fork_queue *fork_queue, bool certain)
{
    if (certain)
        lock_acquire(&fork_queue->lock);
    return certain || lock_try_if_free(&fork_queue->lock);
}

/* Releases the lock. The job may be NULL. */
static bool fork_queue_give_to_thief(struct fork_queue *fork_queue, weir_job *job,
                                     struct stolen_job *stolen_job)
{
    if (job) {
        context_prefetch(job->context_);
        PREFETCH(job->arg_);
        list_remove(&fork_queue->jobs, job_link(job));
        atomic_set(&job->links_[JOB_HINT], NULL, RELAXED);
        atomic_set(&job->state_, atomic_get(&job->state_, RELAXED) | JOB_STOLEN, RELAXED);
        if (atomic_get(&job->state_, RELAXED) & JOB_OFFER)
            offer_note_taken(CONTAINER_OF(job, struct offer, job));
        *stolen_job = (struct stolen_job){job, fork_queue->owner};
        fork_queue_note_removal(fork_queue);
    }
    lock_release(&fork_queue->lock);
    return job != NULL;
}

bool fork_queue_steal(struct fork_queue *fork_queue, const weir_job *join, size_t depth,
                      bool certain, struct stolen_job *stolen_job)
{
    return fork_queue_lock_for_thief(fork_queue, certain) &&
           fork_queue_give_to_thief(fork_queue, fork_queue_find(fork_queue, join, depth),
                                    stolen_job);
}

bool fork_queue_steal_urgent(struct fork_queue *fork_queue, struct stolen_job *stolen_job)
{
    lock_acquire(&fork_queue->lock);
    struct link *link = fork_queue->jobs.first;
    /* Urgent work is what the owner is running, or else ran last, so its jobs are the newest. */
    if (link && !job_is_urgent(job_of_link(fork_queue->jobs.last)))
        link = NULL;
    while (link && !job_is_urgent(job_of_link(link)))
        link = link->next;
    return fork_queue_give_to_thief(fork_queue, link ? job_of_link(link) : NULL, stolen_job);
}

/* Without the kernel's barrier, a fork that saw the path open may still be in a store buffer. */
static void fork_queue_await_unfenced_forks(struct fork_queue *fork_queue)
{
    weir_time closed_at = atomic_get(&fork_queue->requested_at, RELAXED);
    while (barrier_is_symmetric() && !rough_elapsed(closed_at, clock_rough(), WAKE_TIME))
        cpu_relax();
}

bool fork_queue_rescue(struct fork_queue *fork_queue, bool certain)
{
    bool published = false;
    if (!certain &&
        !rough_elapsed(atomic_get(&fork_queue->requested_at, RELAXED), clock_rough(), WAKE_TIME))
        return false;
    if (!fork_queue_lock_for_thief(fork_queue, certain))
        return false;
    if ((atomic_get(&fork_queue->state, RELAXED) & FORK_QUEUE_REQUESTED) &&
        (certain || atomic_get(&fork_queue->forks->newest, RELAXED) != NO_OLDER_JOB)) {
        fork_queue_await_unfenced_forks(fork_queue);
        if (FAULT_POINT(rescue_barrier, barrier_heavy())) {
            /* Acquire: pairs with the stores in weir_fork_() and weir_reclaim_(). */
            published = fork_queue_append_private(fork_queue,
                                                  atomic_get(&fork_queue->forks->newest, ACQUIRE));
            /* Without the kernel's barrier, the newest forks may not have been seen. */
            fork_queue_set_state(fork_queue, barrier_is_asymmetric() ? 0 : FORK_QUEUE_PRIVATE);
            if (published)
                fork_queue_note_urgency(fork_queue);
        } else {
            /* Only the owner can publish them now. It has been asked, and will announce them. */
            fork_queue_set_state(fork_queue, FORK_QUEUE_PRIVATE);
        }
    } else {
        atomic_set(&fork_queue->requested_at, clock_rough(), RELAXED);
    }
    lock_release(&fork_queue->lock);
    return published;
}

bool fork_queue_set_transient(struct fork_queue *fork_queue, bool is_transient)
{
    /* Only its owner can fill an empty queue, and the lock lies on a line that thieves watch. */
    if (fork_queue->owner == current_thread && !atomic_get(&fork_queue->deferred, RELAXED) &&
        fork_queue_state(fork_queue) == 0) {
        atomic_set(&fork_queue->is_transient, is_transient, RELAXED);
        return false;
    }
    lock_acquire(&fork_queue->lock);
    bool holds_any = atomic_get(&fork_queue->state, RELAXED) != 0;
    atomic_set(&fork_queue->is_transient, is_transient, RELAXED);
    registry_set_listed(fork_queue->registry, fork_queue, is_transient && holds_any);
    lock_release(&fork_queue->lock);
    return holds_any;
}
