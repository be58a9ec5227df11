#include "expr/walk.h"

#include <string.h>

#include "expr/kinds.h"
#include "expr/view.h"

/* `size` counts a shared node once per use, so the lists start no larger than this and grow. */
enum { FIRST_CAPACITY = 64 };

typedef struct visit {
    const fc_expr *node;
    size_t operands_left;
} visit;

typedef struct walker {
    fc_walk *walk;
    fc_arena *arena;
    visit *stack;
    uint32_t depth;
    uint32_t capacity; /* of the stack and the list together */
} walker;

static bool reserve(walker *w, uint32_t capacity) {
    fc_walk *walk = w->walk;
    size_t table_bytes = sizeof(uint32_t) * 2 * capacity;
    visit *stack =
        fc_arena_take(w->arena, capacity * (sizeof(visit) + sizeof(void *)) + table_bytes);
    if (!stack) return false;
    const fc_expr **nodes = (const fc_expr **)(stack + capacity);
    const fc_expr **old_nodes = walk->nodes;

    walk->nodes = nodes;
    walk->table = memset(nodes + capacity, 0, table_bytes);
    walk->table_mask = 2 * capacity - 1;
    for (uint32_t i = 0; i < walk->count; i++) {
        nodes[i] = old_nodes[i];
        *fc_walk_entry(walk, nodes[i]) = i + 1;
    }
    for (uint32_t i = 0; i < w->depth; i++) stack[i] = w->stack[i];
    w->stack = stack;
    w->capacity = capacity;
    return true;
}

static const fc_expr *origin(const fc_expr *node, const fc_walk_options *options) {
    return options->origins ? fc_origin(node) : NULL;
}

static bool enter(walker *w, const fc_expr *node, const fc_walk_options *options) {
    if (options->expand) node = fc_expanded(node);
    if (*fc_walk_entry(w->walk, node)) return true;
    if (w->walk->count + w->depth == w->capacity && !reserve(w, 2 * w->capacity)) return false;
    size_t operands = node->operand_count;
    if (options->skips_whole && node->kind > FC_EXPR_REDUCTION) operands -= fc_whole_operands(node);
    if (origin(node, options)) operands = 1;
    if (operands && options->stops_at && options->stops_at(node, options->data)) operands = 0;
    w->stack[w->depth++] = (visit){node, operands};
    return true;
}

bool fc_walk_trees(fc_walk *walk, fc_arena *arena, const fc_expr *const *roots, size_t root_count,
                   const fc_walk_options *options) {
    uint32_t capacity = 4;
    while (root_count && capacity < roots[0]->size && capacity < FIRST_CAPACITY) capacity *= 2;
    *walk = (fc_walk){0};
    walker w = {.walk = walk, .arena = arena};
    if (!reserve(&w, capacity)) return false;

    for (size_t i = 0; i < root_count; i++) {
        if (!enter(&w, roots[i], options)) return false;
        while (w.depth) {
            visit *top = &w.stack[w.depth - 1];
            const fc_expr *node = top->node;
            if (top->operands_left) {
                size_t next = node->operand_count - top->operands_left--;
                const fc_expr *below = origin(node, options);
                if (!enter(&w, below ? below : node->operands[next], options)) return false;
            } else {
                uint32_t *entry = fc_walk_entry(walk, node);
                walk->nodes[walk->count++] = node;
                *entry = walk->count;
                w.depth--;
            }
        }
    }
    return true;
}

bool fc_sort_walk(fc_walk *walk, const uint32_t *keys, fc_arena *arena) {
    uint32_t *starts = FC_ARENA_NEW(arena, uint32_t, walk->count + 1);
    const fc_expr **sorted = FC_ARENA_NEW(arena, const fc_expr *, walk->count);
    if (!starts || !sorted) return false;
    memset(starts, 0, (walk->count + 1) * sizeof *starts);
    for (uint32_t i = 0; i < walk->count; i++) starts[keys[i] + 1]++;
    for (uint32_t key = 0; key < walk->count; key++) starts[key + 1] += starts[key];
    for (uint32_t i = 0; i < walk->count; i++) sorted[starts[keys[i]]++] = walk->nodes[i];
    walk->nodes = sorted;
    memset(walk->table, 0, (walk->table_mask + 1) * sizeof *walk->table);
    for (uint32_t i = 0; i < walk->count; i++) *fc_walk_entry(walk, sorted[i]) = i + 1;
    return true;
}

fc_expr *fc_copy_walk(const fc_walk *walk, fc_arena *arena) {
    fc_expr *copies = FC_ARENA_NEW(arena, fc_expr, walk->count);
    for (uint32_t i = 0; copies && i < walk->count; i++) {
        const fc_expr *node = walk->nodes[i];
        const fc_expr **operands = FC_ARENA_NEW(arena, const fc_expr *, node->operand_count);
        if (!operands) return NULL;
        for (size_t k = 0; k < node->operand_count; k++) {
            uint32_t position = fc_walk_position(walk, fc_expanded(node->operands[k]));
            operands[k] = position == FC_NOT_WALKED ? node->operands[k] : &copies[position];
        }
        copies[i] = *node;
        copies[i].operands = operands;
    }
    return copies;
}
