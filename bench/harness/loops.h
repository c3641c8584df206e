/* loops.h: the families of flat loops that offer_loops offers. */
#ifndef BENCH_LOOPS_H
#define BENCH_LOOPS_H

#include "harness.h"

void offer_uneven_loops(for_each_fn *for_each);
void offer_cached_loop(for_each_fn *for_each);
void offer_stencil(for_each_fn *for_each);

#endif
