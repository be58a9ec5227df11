/* The builders of calls and reductions, which ask the operands' styles first. */
#include "broadcast/hooks.h"
#include "broadcast/masks.h"
#include "core/dtype.h"
#include "expr/call.h"
#include "expr/view.h"

/* `.real` and `.imag` of memory are views, so that they can be assigned to. Else NULL. */
static const fc_expr *part_of_leaf(const fc_call *call) {
    const fc_expr *x = call->operands[0];
    if (x->kind != FC_EXPR_ARRAY || x->as.array.indirect) return NULL;
    if (!fc_is_complex(x->dtype)) return call->op == FC_REAL ? x : NULL;
    return fc_view_of(
        x, &(fc_view_request){.kind = call->op == FC_REAL ? FC_VIEW_REAL : FC_VIEW_IMAG});
}

static FC_OUT_OF_LINE const fc_expr *instantiated_call(fc_style style, const fc_call *call) {
    fc_shape shape = FC_SCALAR_SHAPE;
    fc_error error;
    fc_status status = style.type->instantiate(style, call, &shape, fc_blank(&error));
    if (status <= FC_DECLINED) return fc_styled_call(call, style, status ? NULL : &shape);
    fc_hook_outcome(status, &error, "instantiate", style.type->name, &error);
    return fc_refuse_call(call, &error);
}

static const fc_expr *lazy_call(fc_style style, const fc_call *call) {
    if (!style.type) {
        bool part = FC_HAS_GROUP(MISCELLANY) && (call->op == FC_REAL || call->op == FC_IMAG);
        const fc_expr *view = part && !call->operands[0]->style.type ? part_of_leaf(call) : NULL;
        return view ? view : fc_styled_call(call, style, NULL);
    }
    return style.type->instantiate ? instantiated_call(style, call)
                                   : fc_styled_call(call, style, NULL);
}

static FC_OUT_OF_LINE const fc_expr *call_with_styles(const fc_call *call) {
    fc_style style = call->operands[call->count - 1]->style;
    fc_error error;
    for (size_t i = call->count - 1; i-- > 0;)
        if (fc_style_combine(call->graph, call->operands[i]->style, style, &style, &error))
            return fc_refuse_call(call, &error);
    if (style.type && style.type->broadcasted) {
        const fc_expr *answer = style.type->broadcasted(style, call);
        if (answer) return fc_own_node(call->graph, answer, "a broadcasted hook");
    }
    return lazy_call(style, call);
}

const fc_expr *fc_broadcasted(const fc_call *call) {
    const fc_expr *fault = fc_call_fault(call);
    if (fault) return fault;
    for (size_t i = 0; i < call->count; i++)
        if (call->operands[i]->style.type) return call_with_styles(call);
    return lazy_call((fc_style){0}, call);
}

const fc_expr *fc_default_broadcasted(fc_style style, const fc_call *call) {
    const fc_expr *fault = fc_call_fault(call);
    return fault ? fault : lazy_call(style, call);
}

fc_status fc_default_instantiate(const fc_call *call, fc_shape *shape, fc_error *error) {
    const fc_expr *fault = fc_call_fault(call);
    if (fault) return fc_expr_status(fault, error);
    return fc_call_shape(call, call->graph->rules, shape, error);
}

const fc_expr *fc_apply(fc_op op, const fc_expr *const *operands, size_t count) {
    if (!operands || !count || !operands[0]) return &fc_missing_node;
    const fc_expr *node = FC_SHORT_CUTS ? fc_quick_call(op, operands, count) : NULL;
    if (node) return node;
    return fc_broadcasted(&(fc_call){operands[0]->graph, op, .operands = operands, .count = count});
}

const fc_expr *fc_cast(const fc_expr *x, fc_dtype dtype) {
    return fc_broadcasted(&(fc_call){fc_expr_graph(x), FC_CAST, dtype, NULL, &x, 1});
}

const fc_expr *fc_apply_function(fc_graph *graph, const fc_function *function,
                                 const fc_expr *const *operands, size_t count) {
    if (!function) return &fc_missing_node;
    return fc_broadcasted(
        &(fc_call){graph, FC_USER_FUNCTION, FC_NO_DTYPE, function, operands, count});
}

const fc_expr *fc_default_reduced(fc_reduction reduction, const fc_expr *x,
                                  const fc_reduce_options *options) {
    return fc_plain_reduce(reduction, x, options);
}

const fc_expr *fc_reduce(fc_reduction reduction, const fc_expr *x,
                         const fc_reduce_options *options) {
    fc_style style = fc_expr_style(x);
    if (style.type && style.type->reduced && fc_reduction_name(reduction)) {
        const fc_reduce_options all = {.size = sizeof all};
        const fc_expr *answer = style.type->reduced(style, reduction, x, options ? options : &all);
        if (answer) return fc_own_node(x->graph, answer, "a reduced hook");
    }
    if (FC_HAS_GROUP(ROUTINES) && x && !fc_failed(x) && x->facts & FC_TREE_SIZED_BY_VALUES) {
        const fc_expr *masked = fc_reduce_selection(reduction, x, options);
        if (masked) return masked;
    }
    return fc_plain_reduce(reduction, x, options);
}

const fc_expr *fc_reduce_axis(fc_reduction reduction, const fc_expr *x, int axis) {
    fc_reduce_options options = {.size = sizeof options, .axes = &axis, .axis_count = 1};
    return fc_reduce(reduction, x, &options);
}

const fc_expr *fc_restyle(const fc_expr *x, fc_style style) {
    x = fc_or_missing(x);
    if (fc_failed(x)) return x;
    fc_expr *node = fc_node_new(x->graph, x->kind, NULL, 0, 0);
    if (!node) return fc_no_node(x->graph);
    uint32_t id = node->id;
    *node = *x;
    node->id = id;
    node->size = 1;
    node->style = style.type ? style : (fc_style){.rank = x->shape.rank};
    node->restyled = true;
    fc_node_expand(node, x->restyled ? x->expansion : x);
    return node;
}
