#include "expr/kinds.h"

#include "expr/call.h"
#include "expr/lookup.h"
#include "expr/reductions.h"
#include "expr/sweep.h"

static const char *call_name(const fc_expr *node) {
    fc_call call = fc_call_of(node);
    return call.op == FC_CAST ? fc_dtype_name(call.dtype) : fc_call_name(&call);
}

static const fc_expr *call_with(fc_graph *graph, const fc_expr *node,
                                const fc_expr *const *operands) {
    fc_call call = fc_call_of(node);
    call.graph = graph;
    call.operands = operands;
    return fc_plain_call(&call);
}

static const char *reduction_name(const fc_expr *node) {
    return fc_reduction_name(node->as.reduction.reduction);
}

fc_reduce_options fc_reduce_options_as_given(const fc_expr *node) {
    fc_reduce_options options = fc_reduce_options_of(node);
    if (node->as.reduction.whole) options.axes = NULL;
    return options;
}

static const fc_expr *reduction_with(fc_graph *graph, const fc_expr *node,
                                     const fc_expr *const *operands) {
    (void)graph;
    if (FC_HAS_GROUP(ROUTINES) && node->as.reduction.skips_nan)
        return fc_extreme_of_numbers(operands[0], node);
    fc_reduce_options options = fc_reduce_options_as_given(node);
    return fc_plain_reduce(node->as.reduction.reduction, operands[0], &options);
}

const fc_kind fc_kinds[FC_EXPR_SWEEP + 1] = {
    [FC_EXPR_NUMBER] = {FC_VIEW_ENDS, 0, NULL, NULL},
    [FC_EXPR_ARRAY] = {FC_VIEW_ENDS, 0, NULL, NULL},
    [FC_EXPR_CALL] = {FC_VIEW_PASSES, 0, call_name, call_with},
    [FC_EXPR_REDUCTION] = {FC_VIEW_PASSES_KEPT, 0, reduction_name, reduction_with},
#if FC_HAS_GROUP(ROUTINES)
    [FC_EXPR_LOOKUP] = {FC_VIEW_PASSES, 1, fc_lookup_name, fc_lookup_with},
    [FC_EXPR_JOIN] = {FC_VIEW_STOPS, SIZE_MAX, fc_join_name, fc_join_with},
    [FC_EXPR_SWEEP] = {FC_VIEW_STOPS, SIZE_MAX, fc_sweep_name, fc_sweep_with},
#endif
};
