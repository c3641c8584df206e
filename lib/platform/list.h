/* list.h: an intrusive first-in first-out list. Zeroed is empty, and the head may be moved. */
#ifndef PLATFORM_LIST_H
#define PLATFORM_LIST_H

#include <stdbool.h>
#include <stddef.h>

struct link {
    struct link *next, *previous;
};

struct list {
    struct link *first, *last;
};

static inline bool list_is_empty(const struct list *list)
{
    return list->first == NULL;
}

static inline void list_append(struct list *list, struct link *link)
{
    link->next = NULL;
    link->previous = list->last;
    *(list->last ? &list->last->next : &list->first) = link;
    list->last = link;
}

/* At the front, if `previous` is NULL. */
static inline void list_insert_after(struct list *list, struct link *previous, struct link *link)
{
    struct link **place = previous ? &previous->next : &list->first;
    link->previous = previous;
    link->next = *place;
    *(*place ? &(*place)->previous : &list->last) = link;
    *place = link;
}

static inline void list_prepend(struct list *list, struct link *link)
{
    list_insert_after(list, NULL, link);
}

static inline void list_remove(struct list *list, struct link *link)
{
    *(link->previous ? &link->previous->next : &list->first) = link->next;
    *(link->next ? &link->next->previous : &list->last) = link->previous;
}

/* Moves all of `from` to the end of `list`. */
static inline void list_splice(struct list *list, struct list *from)
{
    if (!from->first)
        return;
    from->first->previous = list->last;
    *(list->last ? &list->last->next : &list->first) = from->first;
    list->last = from->last;
    from->first = from->last = NULL;
}

/* Removes and returns the first link, or NULL. */
static inline struct link *list_take(struct list *list)
{
    struct link *link = list->first;
    if (link)
        list_remove(list, link);
    return link;
}

#endif
