/* uts.c: Unbalanced Tree Search, which counts the nodes of a tree that no one can foresee.
 * A node is the SHA-1 of its parent and its index, and that digest decides its children. */
#include "kernels.h"
#include "measure.h"
#include "sha1.h"

#include <math.h>

enum { GEOMETRIC_CHILDREN_MAX = 100 };

struct tree {
    const char *workload;
    uint32_t seed;
    int branching; /* geometric: the mean children of a node; binomial: those of the root */
    int depth;     /* geometric: where the tree is cut off; binomial: 0 */
    double chance; /* binomial: that a node has children */
    int children;  /* binomial: how many it then has */
    int64_t nodes; /* as published with the benchmark */
};

static const struct tree trees[] = {
    {"uts_t1", 19, 4, 10, 0, 0, 4130071},
    {"uts_t3", 42, 2000, 0, 0.124875, 8, 4112897},
    {"uts_t3l", 7, 2000, 0, 0.200014, 5, 111345631},
};
static const struct tree *tree;

static int count_children(const struct uts_node *node)
{
    double uniform = (node->digest[4] & INT32_MAX) / 2147483648.0;
    if (!tree->depth) {
        if (node->depth == 0)
            return tree->branching;
        return uniform < tree->chance ? tree->children : 0;
    }
    if (node->depth >= tree->depth)
        return 0;
    double drawn = floor(log(1 - uniform) / log(1 - 1.0 / (1 + tree->branching)));
    return (int)fmin(drawn, GEOMETRIC_CHILDREN_MAX);
}

void uts_child(const struct uts_node *parent, int index, struct uts_node *child)
{
    uint32_t message[6] = {[5] = (uint32_t)index};
    memcpy(message, parent->digest, sizeof parent->digest);
    sha1(message, LENGTH(message), child->digest);
    child->depth = parent->depth + 1;
    child->children = count_children(child);
}

void offer_uts(int64_t (*count_nodes)(const struct uts_node *parent, int first, int end))
{
    for (tree = trees; tree < trees + LENGTH(trees); tree++) {
        if (!chosen(tree->workload))
            continue;
        struct uts_node root = {.depth = 0};
        const uint32_t message[5] = {[4] = tree->seed};
        sha1(message, LENGTH(message), root.digest);
        root.children = count_children(&root);

        double start = wall_time();
        int64_t nodes = 1 + count_nodes(&root, 0, root.children);
        double elapsed = wall_time() - start;
        VERIFY(nodes == tree->nodes);
        report("time", elapsed / 1e6, "ms");
        report_work(nodes);
    }
}
