/* Looking into trees. */
#include "core/array.h"
#include "core/context.h"
#include "expr/call.h"
#include "expr/lookup.h"
#include "expr/walk.h"

fc_status fc_expr_status(const fc_expr *x, fc_error *error) {
    x = fc_or_missing(x);
    return fc_failed(x) ? fc_report(x->as.failure, error) : FC_OK;
}

fc_expr_kind fc_expr_kind_of(const fc_expr *x) { return fc_or_missing(x)->kind; }
fc_graph *fc_expr_graph(const fc_expr *x) { return fc_or_missing(x)->graph; }
fc_dtype fc_expr_dtype(const fc_expr *x) { return fc_or_missing(x)->dtype; }
fc_shape fc_expr_shape(const fc_expr *x) { return fc_or_missing(x)->shape; }
fc_style fc_expr_style(const fc_expr *x) { return fc_or_missing(x)->style; }
const char *fc_expr_label(const fc_expr *x) { return fc_or_missing(x)->label; }
size_t fc_expr_operand_count(const fc_expr *x) { return fc_or_missing(x)->operand_count; }

const fc_expr *fc_expr_operand(const fc_expr *x, size_t index) {
    return index < fc_expr_operand_count(x) ? x->operands[index] : NULL;
}

bool fc_expr_is_constant(const fc_expr *x) {
    unsigned changing = FC_TREE_HAS_ARRAY | FC_TREE_HAS_PARAMETER | FC_TREE_IMPURE;
    return fc_expr_kind_of(x) != FC_EXPR_ERROR && !(x->facts & changing);
}

bool fc_expr_is_weak(const fc_expr *x) { return fc_or_missing(x)->number != NULL; }

bool fc_expr_is_pure(const fc_expr *x) { return !(fc_or_missing(x)->facts & FC_TREE_IMPURE); }

bool fc_expr_call(const fc_expr *x, fc_call *call) {
    if (fc_expr_kind_of(x) != FC_EXPR_CALL) return false;
    if (call) *call = fc_call_of(x);
    return true;
}

bool fc_expr_reduction(const fc_expr *x, fc_reduction *reduction, fc_reduce_options *options) {
    if (fc_expr_kind_of(x) != FC_EXPR_REDUCTION) return false;
    if (options && options->size != sizeof *options) return false;
    if (reduction) *reduction = x->as.reduction.reduction;
    if (options) *options = fc_reduce_options_of(x);
    return true;
}

const fc_view *fc_expr_view(const fc_expr *x) {
    return fc_expr_kind_of(x) == FC_EXPR_ARRAY && !x->as.array.indirect ? &x->as.array.view : NULL;
}

const fc_array *fc_expr_array(const fc_expr *x) {
    bool is_whole = fc_expr_kind_of(x) == FC_EXPR_ARRAY && !x->as.array.step && !fc_is_positions(x);
    return is_whole ? x->as.array.array : NULL;
}

fc_status fc_expr_walk(const fc_expr *tree, fc_visitor *visit, void *data, fc_error *error) {
    fc_status status = fc_expr_status(tree, error);
    if (status) return status;
    if (!visit) return fc_fail(error, FC_ERROR_VALUE, "the visitor is NULL");
    char buffer[FC_WALK_BYTES];
    fc_arena arena = fc_arena_over(buffer, sizeof buffer, &tree->graph->context->allocator);
    fc_walk walk;
    if (fc_walk_trees(&walk, &arena, &tree, 1, &(fc_walk_options){0})) {
        for (uint32_t i = 0; i < walk.count && !status; i++) status = visit(walk.nodes[i], data);
    } else {
        status = fc_out_of_memory(error);
    }
    fc_arena_free(&arena);
    return status;
}

typedef struct search {
    const fc_array_type *type;
    const fc_array *found;
} search;

static fc_status look(const fc_expr *node, void *data) {
    search *s = data;
    const fc_array *array = node->kind == FC_EXPR_ARRAY ? node->as.array.array : NULL;
    if (!array || array->type != s->type) return FC_OK;
    s->found = array;
    return FC_DECLINED;
}

const fc_array *fc_expr_find(const fc_expr *tree, const fc_array_type *type) {
    search s = {type, NULL};
    fc_expr_walk(tree, look, &s, NULL);
    return s.found;
}

static fc_status decline_memory(const fc_expr *node, void *data) {
    (void)data;
    return node->kind == FC_EXPR_ARRAY && !node->as.array.copied ? FC_DECLINED : FC_OK;
}

bool fc_is_fixed(const fc_expr *x) {
    if (x->facts & (FC_TREE_HAS_PARAMETER | FC_TREE_IMPURE)) return false;
    return fc_expr_is_constant(x) || fc_expr_walk(x, decline_memory, NULL, NULL) == FC_OK;
}
