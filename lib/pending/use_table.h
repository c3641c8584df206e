/* use_table.h: for each address that a group's members use, its last writer and the readers since.
 *
 * Only submitters come here. A task that ends just marks its node, and the table drops such nodes
 * when their address is next written, or in a sweep once it has grown. So it stays in proportion to
 * the members that are unfinished or have failed. */
#ifndef PENDING_USE_TABLE_H
#define PENDING_USE_TABLE_H

#include "pending/node.h"

/* Makes the task follow the earlier users of its addresses. Returns 0, or -ENOMEM having changed
 * nothing. */
int use_table_add(struct use_table *table, struct linking *linking, const weir_use *uses,
                  int count);
/* Whether a task with these uses could start at once. */
bool use_table_allows(struct use_table *table, const weir_use *uses, int count);
/* Drops every member that has ended, failed ones too. With none left, it holds no memory. */
void use_table_forget_ended(struct use_table *table);

/* ---- For a graph, whose users never end. Its own lock guards its table. ---- */

/* It must stay in place for as long as the table is added to. */
struct lasting_user {
    uint32_t number;
    struct edge reads[];
};

static inline size_t lasting_user_size(int use_count)
{
    return sizeof(struct lasting_user) + (size_t)use_count * sizeof(struct edge);
}

/* The most earlier users that one with this many uses could follow. */
static inline size_t use_table_most_followed(const struct use_table *table, int count)
{
    return count ? (size_t)count + table->readers : 0;
}

/* Makes room for that many uses. False if memory is short. */
bool use_table_reserve(struct use_table *table, int count);
/* Calls `follow` for each earlier user that this one must follow, perhaps more than once. */
void use_table_add_lasting(struct use_table *table, struct lasting_user *user, const weir_use *uses,
                           int count, void (*follow)(void *arg, uint32_t earlier), void *arg);
/* Frees the entries, and does not look at their users. */
void use_table_discard(struct use_table *table);

#endif
