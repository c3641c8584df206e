/* group_create.c: checks a group's options, and makes it. */
#include "base/room.h"
#include "pending/limiter.h"
#include "pending/lineage.h"
#include "task/group.h"
#include "task/triage.h"
#include "wait/token.h"

#include <string.h>

int weir_group_create(weir_group **group, const weir_group_options *options)
{
    static const weir_group_options defaults;
    if (!group)
        return -EINVAL;
    *group = NULL;
    options = options ? options : &defaults;
    if (options->limit < 0 || options->backlog < WEIR_NONE || !rate_is_valid(options->rate) ||
        (options->first_success && options->first_to_end) || !ROOM_IS_ZERO(options))
        return -EINVAL;
    weir_pool *pool = options->pool;
    int status = token_is_inherited(options->token) ? -ESTALE : pool_resolve(&pool);
    if (status)
        return status;

    const struct context *context = context_read();
    weir_group *made = block_allocate_sized(sizeof *made);
    if (!made)
        return -ENOMEM;
    struct scope *scope = scope_create(context->scope, options->timeout, options->token);
    if (!scope) {
        group_free_memory(made);
        return -ENOMEM;
    }
    memset(made, 0, offsetof(weir_group, limiter));
    made->options = *options;
    made->scope = scope;
    made->generation = process_generation;
    made->options.pool = pool;
    made->is_race = options->first_success || options->first_to_end;
    limiter_init(made);
    triage_prepare(pool);
    if (made->has_limiter)
        lineage_begin_group(made, context);
    *group = made;
    return 0;
}
