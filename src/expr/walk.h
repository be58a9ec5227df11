/* The distinct nodes of some trees, in an order that lets every pass over them be a plain loop. */
#ifndef FC_EXPR_WALK_H
#define FC_EXPR_WALK_H

#include "core/hash.h"
#include "expr/node.h"

typedef struct fc_walk {
    const fc_expr **nodes; /* operands before their users, and from the left */
    uint32_t count;
    uint32_t *table; /* a hash table of positions in `nodes`, each plus one */
    uint32_t table_mask;
} fc_walk;

typedef struct fc_walk_options {
    bool expand; /* visit each node's expansion in its place */
    /* Whether to list a node without going into its operands. NULL goes into all. */
    bool (*stops_at)(const fc_expr *node, const void *data);
    const void *data;
    bool origins; /* go from a view or a restyled node to what it was made from, as its operand */
    bool skips_whole; /* stay out of the operands that a node reads whole */
} fc_walk_options;

/* Takes time and arena memory in proportion to the distinct nodes. False when out of memory. */
bool fc_walk_trees(fc_walk *walk, fc_arena *arena, const fc_expr *const *roots, size_t root_count,
                   const fc_walk_options *options);

/* Orders the nodes by `keys`, which go by position and are less than the count. Nodes with equal
 * keys keep their order. False when out of memory. */
bool fc_sort_walk(fc_walk *walk, const uint32_t *keys, fc_arena *arena);

/* Bare copies of the nodes of a walk with `expand`, by position, each over the copies of those of
 * its operands that were walked. Unlike the rewriter it asks no type rule and no style, so a caller
 * may change a copy's shape or data and still compute the same function. NULL when out of memory.
 */
fc_expr *fc_copy_walk(const fc_walk *walk, fc_arena *arena);

/* Stack for the arena of a pass over a tree, so that a small tree needs no allocation. */
enum { FC_WALK_BYTES = FC_CONFIG_PLAN_BYTES / 8 };

#define FC_NOT_WALKED UINT32_MAX

static inline uint32_t *fc_walk_entry(const fc_walk *walk, const fc_expr *node) {
    for (size_t slot = fc_hash_word(0, node->id);; slot++) {
        uint32_t *entry = &walk->table[slot & walk->table_mask];
        if (*entry == 0 || walk->nodes[*entry - 1] == node) return entry;
    }
}

/* The position of `node` in `walk->nodes`, or FC_NOT_WALKED. */
static inline uint32_t fc_walk_position(const fc_walk *walk, const fc_expr *node) {
    return *fc_walk_entry(walk, node) - 1;
}

#endif
