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

#endif
