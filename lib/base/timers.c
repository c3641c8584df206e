/* timers.c: the list and the pairing heap. */
#include "base/timers.h"

/* Joins two heaps, either of which may be empty. */
static struct timer *heap_meld(struct timer *a, struct timer *b)
{
    if (!a || !b)
        return a ? a : b;
    struct timer *root = b->deadline < a->deadline ? b : a, *child = root == a ? b : a;
    child->link.previous = &root->link;
    child->link.next = root->child ? &root->child->link : NULL;
    if (root->child)
        root->child->link.previous = &child->link;
    root->child = child;
    return root;
}

/* Joins siblings in pairs from the left, then joins the pairs from the right. */
static struct timer *heap_meld_siblings(struct timer *first)
{
    struct link *pairs = NULL;
    while (first) {
        struct timer *second = timer_of_link(first->link.next);
        struct timer *rest = second ? timer_of_link(second->link.next) : NULL;
        struct timer *pair = heap_meld(first, second);
        pair->link.next = pairs;
        pairs = &pair->link;
        first = rest;
    }
    struct timer *root = NULL;
    while (pairs) {
        struct timer *pair = timer_of_link(pairs);
        pairs = pairs->next;
        root = heap_meld(root, pair);
    }
    return root;
}

static void heap_remove(struct timers *timers, struct timer *timer)
{
    struct timer *orphans = heap_meld_siblings(timer->child);
    if (timer == timers->heap) {
        timers->heap = orphans;
        return;
    }
    struct timer *before = timer_of_link(timer->link.previous);
    if (before->child == timer)
        before->child = timer_of_link(timer->link.next);
    else
        before->link.next = timer->link.next;
    if (timer->link.next)
        timer->link.next->previous = &before->link;
    timers->heap = heap_meld(timers->heap, orphans);
}

void timers_add(struct timers *timers, struct timer *timer, weir_time deadline)
{
    struct timer *last = timer_of_link(timers->ordered.last);
    timer->deadline = deadline;
    if (!last || last->deadline <= deadline) {
        timer->place = TIMER_IN_LIST;
        list_append(&timers->ordered, &timer->link);
    } else {
        timer->place = TIMER_IN_HEAP;
        timer->child = NULL;
        timers->heap = heap_meld(timers->heap, timer);
    }
}

void timers_remove(struct timers *timers, struct timer *timer)
{
    if (timer->place == TIMER_IN_LIST)
        list_remove(&timers->ordered, &timer->link);
    else if (timer->place == TIMER_IN_HEAP)
        heap_remove(timers, timer);
    timer->place = TIMER_UNSET;
}
