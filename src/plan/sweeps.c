/* The passes that build a join or a sweep in its hold. `bincount(i, weights=x*x)` has two: one
 * fills the hold with zeros, and one computes `x*x` a block at a time and adds it in at `i`. */
#include "core/dtype.h"
#include "core/layout.h"
#include "expr/sweep.h"
#include "plan/draft.h"

/* Puts a pass before all that are planned. */
static bool prepend(fc_planner *planner, fc_engine_pass *pass, const fc_hold *hold) {
    if (!pass) return false;
    fc_engine_pass *next = planner->plan->passes;
    if (next && next->hold == hold) next->continues_hold = true;
    pass->hold = hold;
    pass->next = next;
    planner->plan->passes = pass;
    return true;
}

static bool plan_join(fc_planner *planner, const fc_hold *hold) {
    const fc_expr *node = hold->node;
    int axis = node->as.join_axis;
    ptrdiff_t start = node->shape.rank ? node->shape.lengths[axis] : 0;
    for (size_t i = node->operand_count; i-- > 0;) {
        const fc_expr *part = node->operands[i];
        fc_hold box = *hold;
        box.lengths = (ptrdiff_t *)part->shape.lengths;
        if (node->shape.rank) {
            start -= part->shape.lengths[axis];
            box.offset += (size_t)(start * hold->strides[axis]);
        }
        if (part->elements && !prepend(planner, fc_filling_pass(planner, &box, part), hold))
            return false;
    }
    return true;
}

/* ---- Sweeps ---- */

static fc_strided *kernel_for(fc_planner *planner, const fc_hold *hold, ptrdiff_t elements) {
    static fc_strided_function *const functions[] = {[FC_SWEEP_SCAN] = fc_scan_kernel,
                                                     [FC_SWEEP_SELECT] = fc_select_kernel,
                                                     [FC_SWEEP_SCATTER] = fc_scatter_kernel,
                                                     [FC_SWEEP_QUANTILES] = fc_quantiles_kernel,
                                                     [FC_SWEEP_SET] = fc_insert_kernel};
    const fc_expr *node = hold->node;
    const fc_sweep_node *how = &node->as.sweep;
    fc_strided *kernel = fc_strided_new(planner, functions[how->op], how->name, node->dtype, 1);
    if (!kernel) return NULL;
    kernel->cost = 4;
    kernel->in_order = how->op == FC_SWEEP_SELECT || fc_sweep_has_start(how->op);
    kernel->as.sweep.elements = elements;
    kernel->as.sweep.counted = how->length_facts && !how->may_be_padded;
    kernel->axes[0].length = node->elements;
    kernel->axes[0].stride = (ptrdiff_t)fc_item_size(node->dtype);
    if (how->op == FC_SWEEP_SCAN) kernel->axes[0].stride = hold->strides[how->axis];
    if (how->op == FC_SWEEP_QUANTILES) {
        const fc_expr *lines = node->operands[0];
        kernel->dtype = lines->dtype;
        kernel->axes[0].length = lines->elements / elements;
        kernel->axes[0].stride = kernel->axes[0].length * (ptrdiff_t)fc_item_size(lines->dtype);
        kernel->cost = 20 * (float)kernel->axes[0].length;
        kernel->as.sweep.count = node->operands[1]->elements;
        kernel->as.sweep.skips_nan = how->skips_nan;
        kernel->as.sweep.is_median = how->is_median;
    }
    kernel->as.sweep.op = how->function;
    if (!how->function || how->function == FC_POSITIVE) return kernel;
    kernel->as.sweep.kernel = planner->plan->kernels->function(how->function, node->dtype).run;
    if (kernel->as.sweep.kernel) return kernel;
    planner->status = fc_fail(planner->error, FC_ERROR_UNSUPPORTED, "this build has no %s for %s",
                              fc_op_name(how->function), fc_dtype_name(node->dtype));
    return NULL;
}

/* An address that moves by `strides` along the axes of the draft, or not at all for NULL. */
static fc_value *address(fc_draft *draft, int origin, uintptr_t offset, const ptrdiff_t *strides) {
    fc_value *value = fc_value_address(draft, origin, offset);
    if (!value) return NULL;
    for (int axis = 0; strides && axis < draft->space.rank; axis++) {
        if (!fc_has_axis(draft->all, axis) || !strides[axis]) continue;
        value->place.axes |= fc_axis_bit(axis);
        value->place.strides[axis] = strides[axis];
    }
    fc_value_add(draft, value);
    return value;
}

/* The operands that kernels/strided.h gives every sweep, and then those that are in memory. */
static bool lower_addresses(fc_draft *draft, const fc_hold *hold, fc_value **operands) {
    const fc_sweep_node *how = &hold->node->as.sweep;
    bool scans = how->op == FC_SWEEP_SCAN;
    ptrdiff_t steps[FC_CONFIG_RANK] = {0};
    if (scans)
        steps[how->axis] = 1;
    else
        fc_dense_strides(draft->space, 1, steps);
    size_t state = 0;
    if (!fc_hold_bytes(draft->planner, 1, sizeof(ptrdiff_t), &state)) return false;
    operands[0] = address(draft, hold->origin, hold->offset, scans ? hold->strides : NULL);
    operands[1] = address(draft, FC_ORIGIN_ZERO, 0, steps);
    operands[2] = address(draft, FC_ORIGIN_HELD, state, NULL);
    for (size_t i = 0; how->op == FC_SWEEP_QUANTILES && i < 2; i++) {
        const fc_hold *whole =
            fc_hold_whole(draft->planner, fc_expanded(hold->node->operands[i]), FC_HOLD_TABLE);
        if (!whole || !(operands[3 + i] = address(draft, whole->origin, whole->offset, NULL)))
            return false;
    }
    return operands[0] && operands[1] && operands[2];
}

static fc_engine_pass *sweep_pass(fc_planner *planner, const fc_hold *hold) {
    const fc_expr *node = hold->node;
    fc_sweep_op op = node->as.sweep.op;
    const fc_expr *const *streamed = node->operands + fc_first_streamed(op);
    size_t count = node->operand_count - fc_first_streamed(op);
    int addresses = FC_SWEEP_OPERANDS - 1 + (op == FC_SWEEP_QUANTILES ? 2 : 0);
    if (op == FC_SWEEP_QUANTILES) count = 0; /* the position is the number of the line */

    fc_draft *draft = fc_draft_new(planner, streamed[0]->shape);
    fc_value *value =
        draft ? fc_value_new(draft, FC_VALUE_STRIDED, FC_NO_DTYPE, addresses + (int)count) : NULL;
    if (!value || !(value->as.strided = kernel_for(planner, hold, draft->elements))) return NULL;
    fc_dtype dtypes[2] = {streamed[0]->dtype, count > 1 ? streamed[1]->dtype : FC_NO_DTYPE};
    fc_frame frame;
    fc_frame_whole(&frame, draft->space.rank);
    if (!lower_addresses(draft, hold, value->operands) ||
        !fc_lower(draft, &frame, streamed, dtypes, count, value->operands + addresses))
        return NULL;
    value->place.axes = draft->all;
    fc_value_add(draft, value);
    draft->ordered |= value->as.strided->in_order;
    draft->serial |= value->as.strided->in_order;
    if (op == FC_SWEEP_SCAN) draft->scanned = &value->operands[FC_SWEEP_POSITION - 1]->place;
    return fc_finish_pass(draft, hold);
}

bool fc_plan_own_passes(fc_planner *planner, const fc_hold *hold) {
    const fc_expr *node = hold->node;
    if (node->kind == FC_EXPR_JOIN) return plan_join(planner, hold);
    const fc_expr *streamed = node->operands[fc_first_streamed(node->as.sweep.op)];
    if (streamed->elements && (!fc_is_within_element_cap(planner, streamed, node->as.sweep.name) ||
                               !prepend(planner, sweep_pass(planner, hold), hold)))
        return false;
    if (!fc_sweep_has_start(node->as.sweep.op) || !node->elements) return true;
    return prepend(planner, fc_filling_pass(planner, hold, node->operands[0]), hold);
}
