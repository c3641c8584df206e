/* depth_order.c: see depth_order.h. A link's `previous` and `next` are its two subtrees. */
#include "queue/depth_order.h"

#include "platform/compiler.h"

static struct depth_key depth_key_of_link(struct link *link)
{
    return depth_key_of(work_of_link(link));
}

/* Addresses come in even steps, which one multiplication would leave in a pattern. */
static uint64_t link_priority(const struct link *link)
{
    uint64_t hash = (uintptr_t)link * UINT64_C(0x9E3779B97F4A7C15);
    return (hash ^ hash >> 32) * UINT64_C(0x9E3779B97F4A7C15);
}

static struct link **subtree_toward(struct link *link, struct depth_key key)
{
    return depth_key_precedes(key, depth_key_of_link(link)) ? &link->previous : &link->next;
}

void depth_order_add(struct depth_order *order, struct work *work)
{
    uint32_t latest = order->root ? order->latest : 0;
    if (work->order == 0)
        work->order = latest + 1;
    order->latest = MAXIMUM(latest, work->order);
    struct depth_key key = depth_key_of(work);
    struct link **place = &order->root;
    while (*place && link_priority(*place) > link_priority(&work->link))
        place = subtree_toward(*place, key);

    /* The subtree that was there is split to either side of it. */
    struct link *rest = *place, **earlier = &work->link.previous, **later = &work->link.next;
    *place = &work->link;
    while (rest) {
        struct link **onward = subtree_toward(rest, key);
        struct link ***side = onward == &rest->next ? &earlier : &later;
        **side = rest;
        *side = onward;
        rest = *onward;
    }
    *earlier = *later = NULL;
}

void depth_order_remove(struct depth_order *order, struct work *work)
{
    struct link **place = &order->root, *earlier = work->link.previous, *later = work->link.next;
    while (*place != &work->link)
        place = subtree_toward(*place, depth_key_of(work));

    /* Its two subtrees are merged in its place. */
    while (earlier && later) {
        if (link_priority(earlier) > link_priority(later)) {
            *place = earlier;
            earlier = *(place = &earlier->next);
        } else {
            *place = later;
            later = *(place = &later->previous);
        }
    }
    *place = earlier ? earlier : later;
}

struct work *depth_order_after(const struct depth_order *order, struct depth_key key)
{
    struct link *nearest = NULL;
    for (struct link *link = order->root; link;) {
        bool is_after = depth_key_precedes(key, depth_key_of_link(link));
        nearest = is_after ? link : nearest;
        link = is_after ? link->previous : link->next;
    }
    return work_of_link(nearest);
}

struct work *depth_order_before(const struct depth_order *order, struct depth_key key)
{
    struct link *nearest = NULL;
    for (struct link *link = order->root; link;) {
        bool is_before = depth_key_precedes(depth_key_of_link(link), key);
        nearest = is_before ? link : nearest;
        link = is_before ? link->next : link->previous;
    }
    return work_of_link(nearest);
}
