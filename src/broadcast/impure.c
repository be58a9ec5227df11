#include "broadcast/impure.h"

#include "broadcast/hooks.h"
#include "core/context.h"
#include "expr/impure.h"

typedef struct need {
    const void *loop; /* the first that needs the node */
    size_t tree;      /* that this loop is in */
    bool is_shared;
    const fc_expr *held;
} need;

typedef struct search {
    fc_walk walk;
    need *needs; /* by position in the walk */
} search;

static bool is_pure(const fc_expr *node, const void *data) {
    (void)data;
    return !(node->facts & FC_TREE_IMPURE);
}

static need *need_of(const search *s, const fc_expr *node) {
    return &s->needs[fc_walk_position(&s->walk, node)];
}

static void add_loop(const search *s, const fc_expr *node, const void *loop, size_t tree) {
    need *n = need_of(s, node);
    if (!n->loop) *n = (need){.loop = loop, .tree = tree};
    n->is_shared |= n->loop != loop && !is_pure(node, NULL);
}

static void find_shared(const search *s, const fc_expr *const *trees, size_t count) {
    for (uint32_t i = 0; i < s->walk.count; i++) s->needs[i] = (need){0};
    for (size_t i = 0; i < count; i++) add_loop(s, trees[i], &trees[i], i);
    for (uint32_t i = s->walk.count; i-- > 0;) {
        const fc_expr *node = s->walk.nodes[i];
        const need *own = &s->needs[i];
        const void *loop = own->is_shared || node->kind != FC_EXPR_CALL ? node : own->loop;
        for (size_t j = 0; !is_pure(node, NULL) && j < node->operand_count; j++)
            add_loop(s, node->operands[j], loop, own->tree);
    }
}

static bool is_settled(const fc_expr *node, void *data) {
    return is_pure(node, NULL) || need_of(data, node)->held;
}

static const fc_expr *held_value(const fc_expr *node, void *data) {
    return need_of(data, node)->held;
}

static const fc_expr *over_held_values(search *s, const fc_expr *tree) {
    fc_rewrite_options options = {sizeof options, is_settled, held_value, .data = s,
                                  .styles = FC_KEEP_STYLES};
    return fc_expr_rewrite(tree->graph, tree, &options);
}

static fc_status hold_shared(const fc_expr **trees, size_t count, fc_holder *hold, void *data,
                             fc_arena *arena, fc_error *error) {
    search s = {0};
    if (fc_walk_trees(&s.walk, arena, trees, count, &(fc_walk_options){.stops_at = is_pure}))
        s.needs = FC_ARENA_NEW(arena, need, s.walk.count);
    if (!s.needs) return fc_out_of_memory(error);
    fc_status status = fc_check_impure_views(&s.walk, arena, error);
    find_shared(&s, trees, count);
    for (uint32_t i = 0; i < s.walk.count && !status; i++) {
        if (!s.needs[i].is_shared) continue;
        const fc_expr *value = over_held_values(&s, s.walk.nodes[i]);
        s.needs[i].held = fc_failed(value) ? value : hold(value, s.needs[i].tree, data);
        status = fc_expr_status(s.needs[i].held, error);
    }
    for (size_t i = 0; i < count && !status; i++) {
        trees[i] = over_held_values(&s, trees[i]);
        status = fc_expr_status(trees[i], error);
    }
    return status;
}

fc_status fc_hold_shared_impure(const fc_expr **trees, size_t count, fc_holder *hold, void *data,
                                fc_error *error) {
    bool pure = true;
    for (size_t i = 0; i < count; i++) pure &= is_pure(trees[i], NULL);
    if (pure) return FC_OK;
    fc_arena arena = fc_arena_over(NULL, 0, &trees[0]->graph->context->allocator);
    fc_status status = hold_shared(trees, count, hold, data, &arena, error);
    fc_arena_free(&arena);
    return status;
}

static const fc_expr *computed(const fc_expr *x, size_t tree, void *held_bytes) {
    (void)tree;
    return fc_held_copy(x, held_bytes);
}

fc_status fc_compute_shared_impure(const fc_expr **trees, size_t count, fc_error *error) {
    size_t held_bytes = 0;
    return fc_hold_shared_impure(trees, count, computed, &held_bytes, error);
}
