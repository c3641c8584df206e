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
    {"fixed-100us", {7.8, 62, 247}, 99},  {"fixed-10us", {7.4, 56, 218}, 99},
    {"loop-100us", {2.6, 15.6, 20}, 0},   {"loop-10us", {1.6, 7.2, 14.0}, 0},
    {"index-loop", {1.7, 12.4, 24}, 0},   {"paused-loop", {5.1, 13.9, 20}, 0},
    {"skewed-loop", {6.7, 42, 74}, 0},    {"fork-tree", {1.7, 26, 44}, 0},
    {"spawn-tree", {4.2, 12.2, 18.4}, 0}, {"producer", {2.4, 2.5, 2.4}, 0},
    {"team-100us", {7.4, 48, 125}, 0},    {"barrier-1us", {5.1, 30, 90}, 0},
};

#endif
