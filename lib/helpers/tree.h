/* tree.h: a combining tree, by which many threads arrive without all writing one cache line.
 *
 * Up to TREE_FAN_IN neighbouring ranks meet at a node, and the last of them goes on to the level
 * above. The nodes lie in an array, level by level from the leaves, and are fewer than the ranks.
 * Each gains exactly TREE_FAN_IN in a round, whatever the count of ranks, so none needs a reset. */
#ifndef HELPERS_TREE_H
#define HELPERS_TREE_H

#include "platform/atomic.h"

/* A thread's way up. Begin with the count of ranks and its own. */
struct tree_path {
    int count, rank; /* of those who meet on the next level */
    int level;       /* the index of that level's first node */
    int node;        /* where its last step led, */
    unsigned weight; /* and what it must add there */
};

static inline struct tree_path tree_step(struct tree_path path)
{
    int above = (path.count + TREE_FAN_IN - 1) / TREE_FAN_IN, place = path.rank / TREE_FAN_IN;
    /* The last of a level also stands for the siblings that it lacks. */
    int weight = path.rank == path.count - 1 ? TREE_FAN_IN - path.rank % TREE_FAN_IN : 1;
    return (struct tree_path){above, place, path.level + above, path.level + place,
                              (unsigned)weight};
}

/* ---- A tree at which nobody waits. Its root is a count that its user keeps. ---- */

struct tree_node {
    OWN_CACHE_LINE ATOMIC(unsigned) count;
};

/* How many of `count` ranks come through to the root. */
static inline unsigned tree_root_count(int count)
{
    while (count > TREE_FAN_IN)
        count = tree_step((struct tree_path){.count = count}).count;
    return (unsigned)count;
}

/* Returns whether this rank is one of them. */
static inline bool tree_arrive(struct tree_node *nodes, int count, int rank)
{
    for (struct tree_path path = {.count = count, .rank = rank}; path.count > TREE_FAN_IN;) {
        path = tree_step(path);
        /* Release and acquire: the last to arrive passes on what all the others did. */
        unsigned before =
            atomic_add(&nodes[path.node].count, path.weight, FAULT_POINT(board_arrive, ACQ_REL));
        if ((before + path.weight) % TREE_FAN_IN != 0)
            return false;
    }
    return true;
}

#endif
