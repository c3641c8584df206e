/* budgets.h: the least that `tools/scale --check` accepts, at the default prices. */
#ifndef SCALE_BUDGETS_H
#define SCALE_BUDGETS_H

enum { MACHINE_SIZES = 3 };

static const int machine_sizes[MACHINE_SIZES] = {8, 64, 256};

static const struct budget {
    const char *shape;
    double speedups[MACHINE_SIZES];
    double kept_percent;
} budgets[] = {
    /* What weir aims for on 64 and 256 CPUs, and reaches. */
    {"fixed-100us", {7.8, 62, 247}, 99},
    {"fixed-10us", {7.4, 56, 218}, 99},
    {"loop-100us", {7.3, 58, 220}, 90},
    {"loop-10us", {6.4, 48, 170}, 90},
    {"index-loop", {7.3, 58, 220}, 90},
    {"paused-loop", {6.4, 45, 160}, 90},
    {"skewed-loop", {7.4, 56, 200}, 0},
    {"reduce-100us", {7.5, 55, 190}, 0},
    {"reduce-10us", {6.3, 42, 120}, 90},
    {"team-100us", {7.8, 58, 200}, 90},
    {"uneven-nest", {7.3, 45, 110}, 0},
    {"shared-tree", {2.2, 42, 120}, 0},
    {"spawn-1ms", {6, 43, 130}, 0},
    {"both-1ms", {5.2, 37, 115}, 0},
    {"producer", {3.4, 6, 6}, 0},
    {"frame", {6.8, 54.4}, 60},
    /* A little below what it reaches. The fork tree's aim on 64 CPUs is 50. */
    {"cholesky", {6.8, 53.5}, 70},
    {"staged-frame", {3.8, 22}, 0},
    {"spawn-tree", {4, 27, 75}, 0},
    {"group-1ms", {5.6, 42, 120}, 0},
    {"fork-tree", {6.6, 48, 160}, 0},
    {"barrier-1us", {5.1, 30, 90}, 0},
    /* The long shapes, at about 85% of what they reach. These are floors, and not aims. */
    {"nested", {6.9, 47, 150}, 0},
    {"pipeline", {7.3, 26, 25}, 0},
    {"pipeline-in", {6.8, 26, 25}, 0},
    {"beside-task", {5.6, 46, 170}, 0},
    {"many-callers", {6.1, 42, 130}, 0},
    {"sort", {2.8, 11, 32}, 0},
    {"sort-16k", {4.7, 32, 120}, 0},
    {"one-each", {5.3, 7.5, 11}, 0},
    {"group-20us", {6.4, 46, 95}, 0},
    {"limited-20us", {7, 40, 60}, 0},
    {"task-graph", {5.5, 35, 37}, 0},
};

#endif
