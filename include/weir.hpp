// weir.hpp: weir for C++17, with lambdas, typed results and exceptions. See docs/cpp.md.
// It is all inline, over the C interface of <weir.h>, and the two may be mixed freely.
#ifndef WEIR_HPP
#define WEIR_HPP

#include "weir/both.hpp"
#include "weir/channel.hpp"
#include "weir/error.hpp"
#include "weir/graph.hpp"
#include "weir/group.hpp"
#include "weir/lock.hpp"
#include "weir/loop.hpp"
#include "weir/pipeline.hpp"
#include "weir/pool.hpp"
#include "weir/reduce.hpp"
#include "weir/scratch.hpp"
#include "weir/select.hpp"
#include "weir/shared_task.hpp"
#include "weir/sort.hpp"
#include "weir/task.hpp"
#include "weir/team.hpp"
#include "weir/value.hpp"
#include "weir/wait.hpp"

#endif
