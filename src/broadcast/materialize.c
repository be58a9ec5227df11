/* Materializing: who allocates the result, and who fills it. */
#include "broadcast/check.h"
#include "broadcast/hooks.h"
#include "broadcast/impure.h"
#include "core/context.h"
#include "core/shape.h"
#include "exec/engine.h"
#include "expr/graph.h"

static fc_status check_tree(const fc_expr *tree, fc_error *error) {
    if (!tree || tree->kind == FC_EXPR_ERROR) return fc_expr_status(tree, error);
    return fc_check_element_cap(tree, error);
}

static fc_status allocate_dense(const fc_expr *tree, fc_array **result, fc_error *error) {
    fc_error report;
    *result = fc_array_dense(tree->graph->context, tree->dtype, tree->shape, NULL, &report);
    if (*result) return FC_OK;
    if (error) *error = report;
    return report.status;
}

fc_status fc_default_similar(const fc_expr *tree, fc_array **result, fc_error *error) {
    fc_status status = check_tree(tree, error);
    return status ? status : allocate_dense(tree, result, error);
}

typedef fc_status result_hook(fc_style self, const fc_expr *tree, fc_array **result,
                              fc_error *error);

static fc_status ask_for_result(result_hook *hook, const char *name, const fc_expr *tree,
                                fc_array **result, fc_error *error) {
    if (!hook) return FC_DECLINED;
    fc_error report;
    fc_array *answer = NULL;
    fc_status status = hook(tree->style, tree, &answer, fc_blank(&report));
    const char *style = tree->style.type->name;
    if (status != FC_OK) return fc_hook_outcome(status, &report, name, style, error);
    if (!answer)
        return fc_fail(error, FC_ERROR_STYLE, "`%s` of %s returned FC_OK but no array", name,
                       style);
    *result = answer;
    return FC_OK;
}

fc_status fc_allocate_result(const fc_expr *tree, fc_array **result, fc_error *error) {
    if (!tree->style.type) return allocate_dense(tree, result, error);
    *result = NULL;
    fc_status status = ask_for_result(tree->style.type->similar, "similar", tree, result, error);
    if (status == FC_DECLINED) return allocate_dense(tree, result, error);
    if (!*result) return status;
    const fc_view *view = &(*result)->view;
    if (view->dtype == tree->dtype && fc_same_shape(view->shape, tree->shape)) return FC_OK;
    return fc_fail(error, FC_ERROR_STYLE, "`similar` of %s gave %s %s for a tree of %s %s",
                   tree->style.type->name, fc_dtype_name(view->dtype), FC_SHAPE_TEXT(view->shape),
                   fc_dtype_name(tree->dtype), FC_SHAPE_TEXT(tree->shape));
}

/* The leaf is not the graph's, which would otherwise keep every result alive. */
static fc_assignment filling(const fc_array *result, const fc_expr *tree, fc_expr *leaf) {
    fc_outside_leaf(leaf, tree->graph, &result->view, tree->elements);
    leaf->as.array.array = result;
    leaf->as.array.indirect = result->indirect;
    if (result->type) leaf->style = fc_array_style(result);
    return (fc_assignment){leaf, tree, FC_CASTING_SAME_KIND};
}

static fc_status kept_if_ok(fc_status status, fc_array **results, size_t count) {
    for (size_t i = 0; status != FC_OK && i < count; i++) {
        fc_array_release(results[i]);
        results[i] = NULL;
    }
    return status;
}

/* Declines once there is a result for the engine to fill, as `assignment` says. */
static fc_status start_result(const fc_expr *tree, fc_array **result, fc_expr *leaf,
                              fc_assignment *assignment, fc_error *error) {
    fc_status status = fc_allocate_result(tree, result, error);
    if (status != FC_OK || !*result) return status;
    *assignment = filling(*result, tree, leaf);
    if (fc_has_own_loop(tree->style, leaf)) {
        status = fc_check_styled_assignments(assignment, 1, error);
        return status ? status : fc_run_loop(tree->style, assignment, error);
    }
    if (FC_HOOK(tree->style, similar)) status = fc_check_assignments(assignment, 1, error);
    return status ? status : FC_DECLINED;
}

fc_status fc_default_copy(const fc_expr *tree, fc_array **result, fc_error *error) {
    *result = NULL;
    fc_status status = check_tree(tree, error);
    if (status != FC_OK) return status;
    fc_expr leaf;
    fc_assignment assignment;
    status = start_result(tree, result, &leaf, &assignment, error);
    if (status == FC_DECLINED) status = fc_engine_assign(&assignment, 1, error);
    return kept_if_ok(status, result, 1);
}

/* Points `*trees` at ones that styles may compute in any number of loops. */
static fc_status ready_for_styles(const fc_expr *const **trees, size_t count, fc_arena *arena,
                                  fc_error *error) {
    bool styled = false, impure = false;
    for (size_t i = 0; i < count; i++) {
        styled |= (*trees)[i]->style.type != NULL;
        impure |= ((*trees)[i]->facts & FC_TREE_IMPURE) != 0;
    }
    if (!styled || !impure) return FC_OK;
    const fc_expr **ready = FC_ARENA_NEW(arena, const fc_expr *, count);
    if (!ready) return fc_out_of_memory(error);
    for (size_t i = 0; i < count; i++) ready[i] = (*trees)[i];
    *trees = ready;
    return fc_settle_impure(ready, count, error);
}

/* Whatever no hook finishes is left for one pass of the engine. */
static fc_status compute_results(const fc_expr *const *trees, size_t count, fc_array **results,
                                 fc_arena *arena, fc_error *error) {
    fc_expr *leaves = FC_ARENA_NEW(arena, fc_expr, count);
    fc_assignment *assignments = FC_ARENA_NEW(arena, fc_assignment, count);
    if (!leaves || !assignments) return fc_out_of_memory(error);
    size_t fused = 0;
    for (size_t i = 0; i < count; i++) {
        const fc_expr *tree = trees[i];
        fc_status status =
            ask_for_result(FC_HOOK(tree->style, copy), "copy", tree, &results[i], error);
        if (status == FC_DECLINED)
            status = start_result(tree, &results[i], &leaves[i], &assignments[fused], error);
        if (status == FC_OK) continue;
        if (status != FC_DECLINED) return status;
        leaves[i].id = (uint32_t)fused++;
    }
    return fused ? fc_engine_assign(assignments, fused, error) : FC_OK;
}

fc_status fc_materialize_all(const fc_expr *const *trees, size_t count, fc_array **results,
                             fc_error *error) {
    if (count == 0) return FC_OK;
    if (!trees || !results) return fc_fail(error, FC_ERROR_VALUE, "the trees or results are NULL");
    for (size_t i = 0; i < count; i++) results[i] = NULL;
    for (size_t i = 0; i < count; i++) {
        fc_status status = check_tree(trees[i], error);
        if (status != FC_OK) return status;
        if (trees[i]->graph != trees[0]->graph)
            return fc_fail(error, FC_ERROR_VALUE, "the trees are of different graphs");
    }

    fc_graph *graph = trees[0]->graph;
    const fc_graph mark = *graph;
    char buffer[sizeof(fc_expr) + 128 + FC_CONFIG_PLAN_BYTES / 16];
    fc_arena arena = fc_arena_over(buffer, sizeof buffer, &graph->context->allocator);
    fc_status status = ready_for_styles(&trees, count, &arena, error);
    if (status == FC_OK) status = compute_results(trees, count, results, &arena, error);
    fc_arena_free(&arena);
    fc_graph_rewind(graph, &mark);
    return kept_if_ok(status, results, count);
}

fc_array *fc_materialize(const fc_expr *tree, fc_error *error) {
    fc_array *result = NULL;
    tree = fc_or_missing(tree);
    if (tree->style.type)
        fc_materialize_all(&tree, 1, &result, error);
    else
        fc_default_copy(tree, &result, error);
    return result;
}
