/* From trees to the values of a draft. With a float32 column `c` and a float64 row `r`,
 * `sin(c)*r + sin(c)` becomes:
 *
 *   value                        varies along
 *   0  memory of c               rows
 *   1  sin(0)                    rows           made once, though it is written twice
 *   2  memory of r               columns
 *   3  cast(1) to float64        rows           casts that the tree implies are values too
 *   4  multiply(3, 2)            both
 *   5  add(4, 3)                 both
 *
 * A node that is held becomes memory, and a reduction is left to reductions.c. */
#include "core/array.h"
#include "core/dtype.h"
#include "expr/alias.h"
#include "plan/draft.h"

typedef struct lowering {
    fc_draft *draft;
    const fc_frame *frame;
    fc_walk walk;
    fc_value **values; /* by position in the walk; weak numbers have none until they have a dtype */
} lowering;

void fc_frame_whole(fc_frame *frame, int rank) {
    frame->rank = rank;
    frame->fixed_index = 0;
    for (int axis = 0; axis < rank; axis++) frame->axes[axis] = (int8_t)axis;
}

static fc_value *memory_value(fc_draft *draft, const fc_frame *frame, const fc_view *view,
                              int origin, uintptr_t offset) {
    fc_value *value = fc_value_new(draft, FC_VALUE_MEMORY, view->dtype, 0);
    if (!value) return NULL;
    uintptr_t stride_bits = 0;
    for (int i = 0; i < view->shape.rank; i++) {
        ptrdiff_t stride = view->strides[i];
        if (view->shape.lengths[i] == 1 || stride == 0) continue;
        int axis = fc_frame_axis(draft, frame, view->shape.rank, i);
        if (axis == FC_FIXED_AXIS) {
            offset += (uintptr_t)(frame->fixed_index * stride);
            continue;
        }
        value->place.axes |= fc_axis_bit(axis);
        value->place.strides[axis] = stride;
        stride_bits |= (uintptr_t)stride;
    }
    size_t part = fc_part_size(view->dtype);
    value->place.origin = origin;
    value->place.offset = offset;
    value->misaligned = ((offset | stride_bits) & (part - 1)) != 0;
    value->swapped = (view->flags & FC_BYTE_SWAPPED) && part > 1;
    return value;
}

static bool is_supplied(const fc_plan_request *request, const fc_expr *leaf) {
    const fc_array_node *array = &leaf->as.array;
    return request->arguments && !array->view.data && !array->indirect && leaf->elements;
}

static fc_expr with_data(const fc_plan_request *request, const fc_expr *leaf) {
    fc_expr copy = *leaf;
    fc_array_node *array = &copy.as.array;
    if (is_supplied(request, leaf)) {
        array->view.data = (char *)request->arguments[array->base->id] + array->offset;
    }
    return copy;
}

__attribute__((noinline)) static bool overlap_when_supplied(const fc_plan_request *request,
                                                            const fc_expr *a, const fc_expr *b) {
    fc_expr first = with_data(request, a);
    fc_expr second = with_data(request, b);
    return fc_leaves_may_overlap(&first, &second);
}

bool fc_request_overlap(const fc_plan_request *request, const fc_expr *a, const fc_expr *b) {
    return request->arguments ? overlap_when_supplied(request, a, b) : fc_leaves_may_overlap(a, b);
}

fc_value *fc_lower_leaf(fc_draft *draft, const fc_frame *frame, const fc_expr *leaf) {
    fc_planner *planner = draft->planner;
    const fc_array_node *array = &leaf->as.array;
    int origin = FC_ORIGIN_ZERO;
    uintptr_t offset = array->view.data ? (uintptr_t)array->view.data : (uintptr_t)array->offset;
    if (is_supplied(planner->request, leaf)) {
        offset += (uintptr_t)planner->request->arguments[array->base->id];
    } else if (!array->view.data && !array->indirect && leaf->elements) {
        if (!planner->request->prepared && !planner->request->explaining) {
            planner->status = fc_fail(planner->error, FC_ERROR_VALUE,
                                      "an operand has no data: it can only be explained, or be an "
                                      "input of a prepared plan");
            return NULL;
        }
        origin = FC_ORIGIN_INPUTS + (int)array->base->id;
    }
    fc_value *value = memory_value(draft, frame, &array->view, origin, offset);
    if (value && array->indirect) {
        value->as.array = array->array;
        draft->serial |= array->array->type->serial;
    }
    draft->permuted |= (leaf->facts & FC_TREE_PERMUTED) != 0;
    return value;
}

fc_value *fc_lower_hold(fc_draft *draft, const fc_frame *frame, const fc_hold *hold) {
    if (!hold) return NULL;
    const fc_expr *node = hold->node;
    fc_view view = {
        .dtype = node->dtype, .shape = {node->shape.rank, hold->lengths}, .strides = hold->strides};
    draft->permuted |= (node->facts & FC_TREE_PERMUTED) != 0;
    return memory_value(draft, frame, &view, hold->origin, hold->offset);
}

/* An element may be read just before it is overwritten, but none after. */
static bool is_overwritten_first(const fc_draft *draft, const fc_expr *leaf,
                                 const fc_value *value) {
    if (FC_ROOMY && FC_HAS_GROUP(REDUCTIONS) && draft->written_count > FC_FEW_DESTINATIONS) {
        const fc_mark *mark = fc_mark_of(draft->planner, leaf);
        if (mark && !mark->reads_destination) return false;
    }
    size_t earlier = draft->written_count - draft->output_count;
    for (size_t i = 0; i < draft->written_count; i++) {
        if (!fc_request_overlap(draft->planner->request, leaf, draft->written[i]->destination))
            continue;
        if (i < earlier) return true;
        if (!fc_values_equal(value, draft->outputs[i - earlier].destination)) return true;
    }
    return false;
}

static fc_value *lower_operand(fc_draft *draft, const fc_frame *frame, const fc_expr *leaf) {
    if (leaf->as.array.indirect && !leaf->as.array.array->type->read) {
        draft->planner->status =
            fc_fail(draft->planner->error, FC_ERROR_STYLE, "an operand's array type has no `read`");
        return NULL;
    }
    fc_value *value = fc_lower_leaf(draft, frame, leaf);
    if (value && draft->written_count && is_overwritten_first(draft, leaf, value)) {
        value = fc_lower_hold(draft, frame, fc_hold_node(draft->planner, leaf, FC_HOLD_OVERLAP));
    }
    return fc_value_share(draft, value);
}

static fc_value *value_as(const lowering *state, const fc_expr *node, fc_dtype dtype) {
    node = fc_expanded(node);
    if (node->number) return fc_value_number(state->draft, node, dtype);
    return fc_value_cast(state->draft, state->values[fc_walk_position(&state->walk, node)], dtype);
}

static fc_value *lower_user_call(const lowering *state, const fc_expr *node) {
    fc_draft *draft = state->draft;
    const fc_call_node *call = &node->as.call;
    fc_value *value = fc_value_new(draft, FC_VALUE_USER, node->dtype, (int)node->operand_count);
    if (!value) return NULL;
    value->as.user = call;
    for (int i = 0; i < value->operand_count; i++) {
        value->operands[i] = value_as(state, node->operands[i], call->takes[i]);
        if (!value->operands[i]) return NULL;
        value->place.axes |= value->operands[i]->place.axes;
    }
    if (!call->function->impure) return fc_value_share(draft, value);
    value->place.axes = draft->all;
    draft->ordered = draft->serial = true;
    fc_value_add(draft, value);
    return value;
}

static fc_value *lower_call(const lowering *state, const fc_expr *node) {
    const fc_call_node *call = &node->as.call;
    if (call->op == FC_USER_FUNCTION) return lower_user_call(state, node);
    fc_value *operands[3] = {0};
    int count = (int)node->operand_count;
    for (int i = 0; i < count; i++) {
        const fc_expr *operand = node->operands[i];
        /* Kernels take any nonzero byte as true. */
        bool as_it_is = call->takes[i] == FC_BOOL && call->op != FC_CAST && !operand->number &&
                        fc_item_size(operand->dtype) == 1;
        operands[i] = value_as(state, operand, as_it_is ? operand->dtype : call->takes[i]);
        if (!operands[i]) return NULL;
    }
    if (call->op == FC_CAST) return fc_value_cast(state->draft, operands[0], node->dtype);
    return fc_value_call(state->draft, fc_kernel_op(node), call->computes_in, node->dtype, operands,
                         count);
}

__attribute__((noinline)) static fc_value *lower_lookup(const lowering *state,
                                                        const fc_expr *node) {
    fc_value *operands[FC_CONFIG_RANK];
    for (size_t i = 1; i < node->operand_count; i++) {
        operands[i - 1] = value_as(state, node->operands[i], node->operands[i]->dtype);
        if (!operands[i - 1]) return NULL;
    }
    return fc_lower_lookup(state->draft, node, operands);
}

static bool is_shared(const fc_draft *draft, const fc_expr *node) {
    return draft->planner->shares && node != draft->holding &&
           fc_mark_of(draft->planner, node)->is_shared;
}

static bool ends_nest(const fc_expr *node, const void *draft) {
    return node->number || node->kind == FC_EXPR_REDUCTION || is_shared(draft, node);
}

static fc_value *lower_node(const lowering *state, const fc_expr *node) {
    fc_draft *draft = state->draft;
    if (node->kind == FC_EXPR_ARRAY) return lower_operand(draft, state->frame, node);
    if (FC_HAS_GROUP(REDUCTIONS) && node->kind == FC_EXPR_REDUCTION)
        return fc_lower_reduction(draft, state->frame, node);
    const fc_hold *hold = NULL;
    if (is_shared(draft, node))
        hold = fc_hold_node(draft->planner, node,
                            node->facts & FC_TREE_IMPURE ? FC_HOLD_IMPURE : FC_HOLD_SHARED);
    else if (!FC_HAS_GROUP(ROUTINES) || node->kind == FC_EXPR_CALL)
        return lower_call(state, node);
    else if (node->kind == FC_EXPR_LOOKUP)
        return lower_lookup(state, node);
    else
        hold = fc_hold_whole(draft->planner, node, FC_HOLD_BUILT);
    return fc_value_share(draft, fc_lower_hold(draft, state->frame, hold));
}

bool fc_lower(fc_draft *draft, const fc_frame *frame, const fc_expr *const *roots,
              const fc_dtype *dtypes, size_t count, fc_value **values) {
    const fc_walk_options options = {
        .expand = true, .stops_at = ends_nest, .data = draft, .skips_whole = true};
    fc_planner *planner = draft->planner;
    lowering state = {.draft = draft, .frame = frame};
    if (!fc_walk_trees(&state.walk, planner->arena, roots, count, &options)) {
        return fc_planner_out_of_memory(planner);
    }
    if (FC_HAS_GROUP(REDUCTIONS)) {
        planner->plan->nodes += state.walk.count;
        if (!fc_planner_ok(planner, fc_check_plan_size(planner->plan, planner->error)))
            return false;
    }
    state.values = FC_PLANNER_NEW(planner, fc_value *, state.walk.count);
    if (!state.values) return false;

    for (uint32_t i = 0; i < state.walk.count; i++) {
        const fc_expr *node = state.walk.nodes[i];
        if (node->number) continue;
        state.values[i] = lower_node(&state, node);
        if (!state.values[i]) return false;
    }
    for (size_t i = 0; i < count; i++) {
        values[i] = value_as(&state, roots[i], dtypes[i]);
        if (!values[i]) return false;
    }
    return true;
}
