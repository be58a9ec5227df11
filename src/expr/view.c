#include "expr/view.h"

#include "core/context.h"
#include "core/shape.h"
#include "expr/call.h"
#include "expr/lookup.h"
#include "expr/sweep.h"
#include "expr/typing.h"

static const char *const names[] = {"slice",        "transpose", "reshape",
                                    "broadcast_to", "real",      "imag"};

fc_status fc_view_layout(const fc_view_request *request, const ptrdiff_t *strides, size_t item_size,
                         fc_layout *layout, fc_error *error) {
    fc_shape source = request->source;
    switch (request->kind) {
    case FC_VIEW_TRANSPOSE:
        return fc_layout_transpose(source, strides, request->axes, layout, error);
    case FC_VIEW_RESHAPE:
        return fc_layout_reshape(source, strides, item_size, request->target, layout, error);
    case FC_VIEW_BROADCAST:
        return fc_layout_broadcast_to(source, strides, item_size, request->target, request->rules,
                                      layout, error);
    default:
        return fc_layout_slice(source, strides, request->indices, request->count, layout, error);
    }
}

const fc_expr *fc_view_leaf(fc_view_step step, const fc_layout *layout) {
    const fc_expr *parent = step.parent;
    const fc_array_node *source = &parent->as.array;
    fc_view_kind kind = step.request->kind;
    fc_view view = {source->view.data, parent->dtype, source->view.flags, fc_layout_shape(layout),
                    layout->strides};
    ptrdiff_t offset = layout->offset;
    if (kind == FC_VIEW_BROADCAST) view.flags |= FC_READ_ONLY;
    if (kind >= FC_VIEW_REAL) view.dtype = fc_part_dtype(view.dtype);
    if (kind == FC_VIEW_IMAG && parent->elements) offset += (ptrdiff_t)fc_item_size(view.dtype);
    if (view.data) view.data = (char *)view.data + offset;

    const fc_view_step *record = fc_graph_copy(parent->graph, &step, sizeof step);
    fc_expr *leaf = record ? fc_leaf_new(parent->graph, &view, fc_shape_size(view.shape)) : NULL;
    if (!leaf) return fc_no_node(parent->graph);
    leaf->as.array.array = source->array;
    leaf->as.array.base = source->base;
    leaf->as.array.offset = source->offset + offset;
    leaf->as.array.indirect = source->indirect;
    leaf->as.array.step = record;
    if (FC_ROOMY) leaf->facts |= parent->facts & FC_TREE_OWN_ENGINE;
    if (FC_HAS_GROUP(ROUTINES) && step.placement)
        leaf->facts |=
            ((parent->facts & FC_TREE_VIEWED) << 1 | FC_TREE_VIEWED_ONCE) & FC_TREE_VIEWED;
    return leaf;
}

/* A copy of a valid request that lives in `graph`, or NULL. */
static const fc_view_request *keep(fc_graph *graph, const fc_view_request *request) {
    fc_view_request copy = *request;
    size_t rank = (size_t)copy.source.rank, target_rank = (size_t)copy.target.rank;
    copy.indices = fc_graph_copy(graph, copy.indices, copy.count * sizeof(fc_index));
    copy.source.lengths = fc_graph_copy(graph, copy.source.lengths, rank * sizeof(ptrdiff_t));
    copy.target.lengths =
        fc_graph_copy(graph, copy.target.lengths, target_rank * sizeof(ptrdiff_t));
    if (copy.axes) copy.axes = fc_graph_copy(graph, copy.axes, rank * sizeof(int));
    if (!copy.indices || !copy.source.lengths || !copy.target.lengths ||
        (request->axes && !copy.axes))
        return NULL;
    return fc_graph_copy(graph, &copy, sizeof copy);
}

/* ---- Stretching ---- */

static const _Alignas(FC_LARGEST_ITEM) unsigned char constant_true[FC_LARGEST_ITEM] = {1};
static const ptrdiff_t no_strides[FC_CONFIG_RANK];

static const fc_expr *constant_leaf(fc_graph *graph, fc_dtype dtype, fc_shape shape) {
    fc_view view = {(void *)constant_true, dtype, FC_READ_ONLY, shape, no_strides};
    return fc_wrap_view(graph, &view);
}

bool fc_is_internal_leaf(const fc_expr *leaf) {
    return fc_is_positions(leaf) ||
           (leaf->kind == FC_EXPR_ARRAY && leaf->as.array.view.data == constant_true);
}

const fc_expr *fc_stretch(const fc_expr *x, fc_shape shape) {
    if (fc_failed(x) || fc_same_shape(x->shape, shape)) return x;
    if (x->number) x = fc_as(x, x->dtype);
    if (fc_failed(x)) return x;
    const fc_expr *operands[] = {constant_leaf(x->graph, FC_BOOL, shape), x, x};
    return fc_plain_call(&(fc_call){x->graph, FC_WHERE, .operands = operands, .count = 3});
}

/* ---- Views of any node ---- */

enum { SMALL_SHARE = 16 }; /* a view of no more than this part of a tree is small */

/* Each view copies the tree that it moves down, so `t = t[1:] + t[:-1]` would double it every time.
 * A large tree that many views have been through is held instead, unless little of it is in view.
 */
static bool stops_views(const fc_expr *x) {
    enum { MOST_NODES = 32 };
    return FC_HAS_GROUP(ROUTINES) && (x->facts & FC_TREE_VIEWED) == FC_TREE_VIEWED &&
           !x->style.type && fc_has_more_nodes(x, MOST_NODES);
}

/* In `t = t + 1; s = s + t[i]`, repeated, each view copies all the steps before it. Copying a node
 * costs what computing it for a thousand elements does. So once the graph has cost more than
 * computing a long tree would, the tree is held, however little of it is in view. An old tree that
 * a caller slices again and again is left alone until the graph is nearly full. */
static bool costs_more_to_copy(const fc_expr *x) {
    enum { LONG_TREE = 128, FEWEST_NODES = 4096, ELEMENTS_PER_NODE = 1024, LARGEST = 1 << 24 };
    const fc_graph *graph = x->graph;
    uint32_t nodes = graph->node_count;
    if (!FC_ROOMY || !FC_HAS_GROUP(ROUTINES) || nodes < FEWEST_NODES || x->elements > LARGEST ||
        x->style.type || x->facts & (FC_TREE_IMPURE | FC_TREE_OWN_ENGINE))
        return false;
    bool is_worth_it = nodes - x->id < LONG_TREE && graph->context->memory_cap == SIZE_MAX &&
                       graph->context->element_cap == SIZE_MAX &&
                       x->elements / (ELEMENTS_PER_NODE / LONG_TREE) < (ptrdiff_t)nodes;
    return (is_worth_it || fc_visible_nodes(graph) > FC_MAX_NODES / 4 * 3) && x->shape.rank &&
           fc_has_more_nodes(x, LONG_TREE);
}

/* A small view of a held tree is copied out at once, which frees that memory for the next. */
static const fc_expr *copied_out(const fc_expr *view) {
    if (fc_failed(view)) return view;
    fc_view_request flat = {FC_VIEW_RESHAPE, .target = {1, &view->elements}};
    const fc_expr *line = fc_view_of(view, &flat);
    if (fc_failed(line)) return line;
    return fc_view_of(fc_held(line), &(fc_view_request){FC_VIEW_RESHAPE, .target = view->shape});
}

static const fc_expr *view_of_tree(const fc_expr *x, const fc_view_request *request,
                                   fc_shape shape) {
    if (fc_shape_size(shape) == 0) return constant_leaf(x->graph, x->dtype, shape);
    if (request->kind == FC_VIEW_BROADCAST && !x->style.type) return fc_stretch(x, shape);
    bool is_small = fc_shape_size(shape) <= x->elements / SMALL_SHARE;
    bool is_held = (!is_small && stops_views(x)) || costs_more_to_copy(x);
    if (is_held) x = fc_view_barrier(x);
    if (fc_failed(x)) return x;
    fc_placement placement = {.rank = (uint8_t)shape.rank};
    for (int axis = 0; axis < x->shape.rank; axis++)
        placement.axes[axis] = (int8_t)(x->shape.lengths[axis] == 1 ? FC_UNIT_AXIS : axis);
    const fc_expr *view = fc_stretch(fc_push_view(x, request, &placement), shape);
    return FC_ROOMY && is_held && is_small ? copied_out(view) : view;
}

static const fc_expr *view_without_copy(const fc_expr *x, const fc_view_request *request) {
    x = fc_or_missing(x);
    if (fc_failed(x)) return x;
    bool leaf = x->kind == FC_EXPR_ARRAY;
    fc_view_request completed = *request;
    completed.source = x->shape;
    completed.rules = x->graph->rules;
    fc_error error;
    fc_layout layout;
    const char *name = names[request->kind];
    if ((x->style.type && x->style.type->kind == FC_FREE_STYLE) || x->facts & FC_TREE_FOREIGN) {
        fc_fail(&error, FC_ERROR_STYLE,
                "%s: only its style can compute this operand, so it has no views", name);
        return fc_refuse_on(x, name, &error);
    }
    size_t unit = leaf && x->as.array.indirect ? 1 : fc_item_size(x->dtype);
    if (fc_view_layout(&completed, leaf ? x->as.array.view.strides : no_strides, unit, &layout,
                       &error))
        return fc_refuse_on(x, name, &error);

    const fc_view_request *kept = keep(x->graph, &completed);
    if (!kept) return fc_no_node(NULL);
    if (leaf) return fc_view_leaf((fc_view_step){x, kept, NULL}, &layout);
    return view_of_tree(x, kept, fc_layout_shape(&layout));
}

const fc_expr *fc_view_of(const fc_expr *x, const fc_view_request *request) {
    const fc_expr *view = view_without_copy(x, request);
    /* Where the strides of a leaf do not allow a reshape, those of a held copy do. */
    bool needs_copy = FC_HAS_GROUP(ROUTINES) && request->kind == FC_VIEW_RESHAPE && view != x &&
                      fc_expr_status(view, NULL) == FC_ERROR_SHAPE && !x->style.type &&
                      !fc_view_layout(&(fc_view_request){FC_VIEW_RESHAPE, .target = request->target,
                                                         .source = x->shape},
                                      no_strides, 1, &(fc_layout){0}, NULL);
    return needs_copy ? view_without_copy(fc_view_barrier(x), request) : view;
}

const fc_expr *fc_view_again(const fc_expr *view, const fc_expr *x) {
    const fc_view_step *step = view->as.array.step;
    if (!fc_same_shape(x->shape, step->parent->shape))
        return fc_refuse(x->graph, FC_ERROR_SHAPE,
                         "rebuild: a leaf under a view of a call must keep its shape %s, not %s",
                         FC_SHAPE_TEXT(step->parent->shape), FC_SHAPE_TEXT(x->shape));
    const fc_view_request *kept = keep(x->graph, step->request);
    if (!kept) return fc_no_node(NULL);
    return fc_stretch(fc_push_view(x, kept, step->placement), view->shape);
}
