/* recruiter.c: keeps at most one lane on offer, and counts the lanes that have yet to return. */
#include "algorithm/recruiter.h"

#include "forkjoin/fork.h"

struct recruit {
    struct link link;
    struct fork_queue *fork_queue;
};

/* Tells the caller where to look first for something to help with. */
static void recruiter_point_at(struct recruiter *recruiter, struct fork_queue *fork_queue)
{
    /* Release: pairs with join_hint(), for an external thread's fork queue that is new. */
    atomic_set(&recruiter->join.links_[JOB_HINT], fork_queue, RELEASE);
}

void recruiter_unlock_and_call(struct recruiter *recruiter)
{
    const struct context *context = context_current();
    bool offers = !recruiter->has_offer && recruiter->lane_count < recruiter->most_lanes;
    if (offers) {
        recruiter->has_offer = true;
        recruiter->lane_count++;
        recruiter->offered_on = context->fork_queue;
        recruiter_point_at(recruiter, context->fork_queue);
        fork_queue_offer(context->fork_queue, &recruiter->offer);
    }
    lock_release(recruiter->lock);
    if (offers)
        fork_announce(context->fork_queue, context->theft);
}

void recruiter_withdraw(struct recruiter *recruiter)
{
    if (recruiter->offered_on && fork_queue_withdraw(recruiter->offered_on, &recruiter->offer)) {
        recruiter->has_offer = false;
        recruiter->lane_count--;
    }
    recruiter->offered_on = NULL;
}

/* Needs the lock. A lane returns only when there is no work for another, so it takes back the
 * offer. That also keeps an offer from outliving the lane whose fork queue it is on. */
static void recruiter_run_lane(struct recruiter *recruiter)
{
    struct recruit recruit = {.fork_queue = context_current()->fork_queue};
    list_append(&recruiter->lanes, &recruit.link);
    recruiter->lane(recruiter);
    list_remove(&recruiter->lanes, &recruit.link);
    recruiter->lane_count--;
    recruiter_withdraw(recruiter);
    struct link *other = recruiter->lanes.first;
    if (other)
        recruiter_point_at(recruiter, CONTAINER_OF(other, struct recruit, link)->fork_queue);
}

/* Returns whether the caller is waiting for nobody else. */
static int recruiter_answer(void *arg)
{
    struct recruiter *recruiter = arg;
    lock_acquire(recruiter->lock);
    recruiter->has_offer = false;
    recruiter->offered_on = NULL;
    recruiter_run_lane(recruiter);
    bool is_last = recruiter->lane_count == 0 && recruiter->is_joining;
    lock_release(recruiter->lock);
    return is_last;
}

static void recruiter_prepare(struct recruiter *recruiter, const struct context *context)
{
    struct thread *joiner = context->fork_queue->owner;
    atomic_set(&recruiter->join.state_, JOB_STOLEN, RELAXED);
    recruiter->theft = (struct theft){.join = &recruiter->join,
                                      .joiner = joiner,
                                      .outer = context->theft,
                                      .depth = theft_depth(context->theft) + 1,
                                      .domain = context->fork_queue->domain};
    context_inherit(&recruiter->context, context);
    recruiter->context.theft = &recruiter->theft;
    recruiter->offer.job.fn_ = recruiter_answer;
    recruiter->offer.job.arg_ = recruiter;
    recruiter->offer.job.context_ = &recruiter->context;
    recruiter->offer.join = &recruiter->join;
    recruiter->offer.joiner = joiner;
    recruiter->lane_count = 1;
}

void recruiter_run(struct recruiter *recruiter)
{
    recruiter_prepare(recruiter, context_current());
    lock_acquire(recruiter->lock);
    recruiter_run_lane(recruiter);
    bool joins = recruiter->is_joining = recruiter->lane_count > 0;
    lock_release(recruiter->lock);
    /* The lane may have left the private path open for the sake of the offer alone. */
    forks_flush();
    if (joins)
        join_wait(&recruiter->join);
}
