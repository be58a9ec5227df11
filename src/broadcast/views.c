/* The builders of views, which tell the operand's style where each axis went. */
#include "broadcast/views.h"

#include "core/shape.h"

enum { NEW_AXIS = -1 };

static void trace_slice(const fc_view_request *request, int rank, int *axes) {
    int unnamed = rank, source = 0;
    for (size_t i = 0; i < request->count; i++) unnamed -= request->indices[i].kind <= FC_INDEX_AT;
    for (size_t i = 0; i < request->count; i++) {
        switch (request->indices[i].kind) {
        case FC_INDEX_SLICE: *axes++ = source++; break;
        case FC_INDEX_AT: source++; break;
        case FC_INDEX_NEW_AXIS: *axes++ = NEW_AXIS; break;
        default:
            while (unnamed--) *axes++ = source++;
        }
    }
    while (source < rank) *axes++ = source++;
}

/* For each axis of `view`, the axis of `x` that it comes from. */
static void trace_axes(const fc_expr *x, const fc_view_request *request, const fc_expr *view,
                       int *axes) {
    int rank = x->shape.rank;
    int first = fc_first_axis(x->shape, view->shape.rank, x->graph->rules);
    for (int axis = 0; axis < view->shape.rank; axis++) {
        axes[axis] = NEW_AXIS;
        if (request->kind == FC_VIEW_TRANSPOSE)
            axes[axis] = request->axes ? (request->axes[axis] + rank) % rank : rank - 1 - axis;
        if (request->kind == FC_VIEW_BROADCAST && axis >= first && axis < first + rank)
            axes[axis] = axis - first;
    }
    if (request->kind == FC_VIEW_SLICE) trace_slice(request, rank, axes);
}

const fc_expr *fc_styled_view(const fc_expr *x, const fc_view_request *request) {
    const fc_expr *view = fc_view_of(x, request);
    if (fc_failed(view) || !x->style.type || !x->style.type->viewed) return view;
    int axes[FC_CONFIG_RANK];
    trace_axes(x, request, view, axes);
    const fc_expr *answer = x->style.type->viewed(x->style, view, axes);
    return answer ? fc_own_node(x->graph, answer, "a viewed hook") : view;
}

const fc_expr *fc_slice(const fc_expr *x, const fc_index *indices, size_t count) {
    return fc_styled_view(x, &(fc_view_request){FC_VIEW_SLICE, indices, .count = count});
}

const fc_expr *fc_transpose(const fc_expr *x, const int *axes) {
    return fc_styled_view(x, &(fc_view_request){FC_VIEW_TRANSPOSE, .axes = axes});
}

const fc_expr *fc_reshape(const fc_expr *x, fc_shape shape) {
    return fc_styled_view(x, &(fc_view_request){FC_VIEW_RESHAPE, .target = shape});
}

const fc_expr *fc_broadcast_to(const fc_expr *x, fc_shape shape) {
    return fc_styled_view(x, &(fc_view_request){FC_VIEW_BROADCAST, .target = shape});
}
