/* shelf.c: moves jobs from private to public, and from public to a thief. */
#include "scheduler/shelf.h"

#include "platform/barrier.h"
#include "scheduler/roster.h"
#include "scheduler/thread.h"

/* NOLINTNEXTLINE(performance-no-int-to-ptr): a mark, never followed */
__thread struct weir_forks_ weir_forks_v1_ WEIR_TLS_MODEL_ = {NO_OLDER_JOB, NULL, 0};

/* How far a joiner looks along a shelf for a job under its own. */
enum { SHELF_SEARCH_MOST = 8 };

static struct link *job_link(weir_job *job)
{
    return (struct link *)(void *)job->links_;
}

static weir_job *job_of_link(struct link *link)
{
    return CONTAINER_OF(link, weir_job, links_);
}

static void shelf_set_state(struct shelf *shelf, unsigned privacy)
{
    unsigned state = privacy | (list_is_empty(&shelf->jobs) ? 0 : SHELF_STOCKED);
    if (UNLIKELY(shelf->is_transient))
        roster_set_listed(shelf->guest, state != 0);
    /* Release: pairs with shelf_state(). */
    atomic_set(&shelf->state, state, RELEASE);
}

static bool job_is_private(weir_job *job)
{
    return job && job != NO_OLDER_JOB && atomic_get(&job->older_, RELAXED);
}

/* Appends the private jobs, oldest first. */
static bool shelf_stock(struct shelf *shelf, weir_job *newest)
{
    struct link *first = NULL;
    for (weir_job *job = newest, *older; job_is_private(job); job = older) {
        older = atomic_get(&job->older_, RELAXED);
        atomic_set(&job->older_, NULL, RELAXED);
        atomic_set(&job->state_, 0, RELAXED);
        job_link(job)->next = first;
        first = job_link(job);
    }
    for (struct link *link = first, *next; link; link = next) {
        next = link->next;
        list_append(&shelf->jobs, link);
    }
    if (first)
        atomic_set(&shelf->ripe_at, 0, RELAXED);
    return first != NULL;
}

/* The owner publishes everything, and opens the private path if thieves have enough. */
static bool shelf_restock(struct shelf *shelf, bool may_open)
{
    struct weir_forks_ *forks = &weir_forks_v1_;
    bool published = shelf_stock(shelf, atomic_get(&forks->newest, RELAXED));
    /* A debug build checks the order of every reclaim. */
    bool open = may_open && !DEBUG_BUILD && barrier_is_asymmetric() && !list_is_empty(&shelf->jobs);
    atomic_set(&forks->newest, NO_OLDER_JOB, RELAXED);
    atomic_set(&forks->open, open ? UINTPTR_MAX : 0, RELAXED);
    shelf->forks = forks;
    shelf_set_state(shelf, open ? SHELF_PRIVATE : 0);
    return published;
}

bool shelf_publish(struct shelf *shelf)
{
    lock_acquire(&shelf->lock);
    bool published = shelf_restock(shelf, true);
    lock_release(&shelf->lock);
    return published;
}

bool shelf_flush(struct shelf *shelf)
{
    if (LIKELY(!(shelf_state(shelf) & SHELF_PRIVATE))) {
        /* After a rescue, it still points at a public job. */
        atomic_set(&weir_forks_v1_.newest, NO_OLDER_JOB, RELAXED);
        return false;
    }
    lock_acquire(&shelf->lock);
    bool published = shelf_restock(shelf, false);
    lock_release(&shelf->lock);
    return published;
}

static bool shelf_remove_unless_stolen(struct shelf *shelf, weir_job *job)
{
    if (atomic_get(&job->state_, RELAXED) & (JOB_STOLEN | JOB_DONE))
        return false;
    list_remove(&shelf->jobs, job_link(job));
    return true;
}

bool shelf_reclaim(struct shelf *shelf, weir_job *job, bool *won)
{
    lock_acquire(&shelf->lock);
    *won = job_is_private(job) || shelf_remove_unless_stolen(shelf, job);
    bool published = shelf_restock(shelf, *won);
    lock_release(&shelf->lock);
    return published;
}

bool shelf_offer(struct shelf *shelf, struct offer *offer, weir_time ripe_at)
{
    atomic_set(&offer->job.state_, JOB_OFFER, RELAXED);
    lock_acquire(&shelf->lock);
    (void)shelf_restock(shelf, false);
    bool deferred = ripe_at && list_is_empty(&shelf->jobs);
    atomic_set(&shelf->ripe_at, deferred ? ripe_at : 0, RELAXED);
    list_append(&shelf->jobs, job_link(&offer->job));
    shelf_set_state(shelf, 0);
    lock_release(&shelf->lock);
    return deferred;
}

/* Asks the owner for more, if that was the last. */
static void shelf_note_removal(struct shelf *shelf)
{
    if (!list_is_empty(&shelf->jobs))
        return;
    bool is_private = atomic_get(&shelf->state, RELAXED) & SHELF_PRIVATE;
    if (is_private)
        atomic_set(&shelf->forks->open, 0, RELAXED);
    shelf_set_state(shelf, is_private ? SHELF_PRIVATE | SHELF_REQUESTED : 0);
}

bool shelf_withdraw(struct shelf *shelf, struct offer *offer)
{
    lock_acquire(&shelf->lock);
    bool won = shelf_remove_unless_stolen(shelf, &offer->job);
    if (won)
        shelf_note_removal(shelf);
    lock_release(&shelf->lock);
    return won;
}

bool shelf_withdraw_untouched(struct shelf *shelf, struct offer *offer)
{
    lock_acquire(&shelf->lock);
    bool won = !offer->was_taken;
    if (won) {
        list_remove(&shelf->jobs, job_link(&offer->job));
        shelf_note_removal(shelf);
    }
    lock_release(&shelf->lock);
    return won;
}

/* Every theft on the way is alive, because the job's forker cannot return past the lock. */
static bool job_descends_from(const weir_job *job, const weir_job *join, size_t depth)
{
    const struct theft *theft = ((const struct context *)job->context_)->theft;
    while (theft_depth(theft) > depth + 1)
        theft = theft->outer;
    return theft && theft->join == join;
}

static weir_job *shelf_find(struct shelf *shelf, const weir_job *join, size_t depth)
{
    struct link *link = shelf->jobs.first;
    for (int looked = 0; link && looked < SHELF_SEARCH_MOST; looked++, link = link->next) {
        if (!join || job_descends_from(job_of_link(link), join, depth))
            return job_of_link(link);
    }
    return NULL;
}

static void offer_note_taken(struct offer *offer)
{
    for (size_t at = 0; at < offer->data_size; at += CACHE_LINE)
        PREFETCH((const char *)offer->data + at);
    if (!offer->was_taken)
        offer->was_taken = true;
}

bool shelf_steal(struct shelf *shelf, const weir_job *join, size_t depth, struct loot *loot)
{
    lock_acquire(&shelf->lock);
    weir_job *job = shelf_find(shelf, join, depth);
    if (job) {
        list_remove(&shelf->jobs, job_link(job));
        atomic_set(&job->links_[JOB_HINT], NULL, RELAXED);
        atomic_set(&job->state_, atomic_get(&job->state_, RELAXED) | JOB_STOLEN, RELAXED);
        if (atomic_get(&job->state_, RELAXED) & JOB_OFFER)
            offer_note_taken(CONTAINER_OF(job, struct offer, job));
        *loot = (struct loot){job, shelf->owner};
        shelf_note_removal(shelf);
    }
    lock_release(&shelf->lock);
    return job != NULL;
}

bool shelf_rescue(struct shelf *shelf, bool certain)
{
    bool published = false;
    lock_acquire(&shelf->lock);
    if ((atomic_get(&shelf->state, RELAXED) & SHELF_REQUESTED) &&
        (certain || atomic_get(&shelf->forks->newest, RELAXED) != NO_OLDER_JOB)) {
        if (barrier_heavy()) {
            /* Acquire: pairs with the stores in weir_fork_() and weir_reclaim_(). */
            published = shelf_stock(shelf, atomic_get(&shelf->forks->newest, ACQUIRE));
            shelf_set_state(shelf, 0);
        } else {
            /* Only the owner can publish them now. It has been asked, and will announce them. */
            shelf_set_state(shelf, SHELF_PRIVATE);
        }
    }
    lock_release(&shelf->lock);
    return published;
}
