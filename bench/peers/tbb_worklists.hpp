// tbb_worklists.hpp: oneTBB on the worklists, through one task_group.
#pragma once

#include "worklists.h"

#include <tbb/task_group.h>

namespace worklists
{

inline tbb::task_group *group;

inline void add(job_fn *visit, void *item)
{
    group->run([=] { visit(item); });
}

inline void run(job_fn *visit, void *first)
{
    tbb::task_group all;
    group = &all;
    all.run_and_wait([=] { visit(first); });
}

inline void offer()
{
    const worklist runtime = {run, add};
    offer_flood_fill(&runtime);
    offer_branch_and_bound(&runtime);
}

} // namespace worklists
