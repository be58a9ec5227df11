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

static bool add_function(fc_planner *planner, fc_strided *kernel, const fc_expr *node) {
    const fc_sweep_node *how = &node->as.sweep;
    const fc_running_loops *loops = fc_running_loops_for(how->function, node->dtype);
    /* The lines of a scan must get the same bits, whichever of them meet in a block. */
    bool has_many_lines = how->op == FC_SWEEP_SCAN &&
                          node->operands[0]->elements > node->operands[0]->shape.lengths[how->axis];
    kernel->as.sweep.op = how->function;
    kernel->as.sweep.loops = loops && (loops->is_exact || !has_many_lines) ? loops : NULL;
    if (how->function == FC_POSITIVE) return true;
    fc_kernel function = planner->plan->kernels->function(how->function, node->dtype);
    kernel->as.sweep.kernel = function.run;
    kernel->cost += (float)function.cost;
    return function.run ||
           fc_planner_ok(planner, fc_fail(planner->error, FC_ERROR_UNSUPPORTED,
                                          "this build has no %s for %s", fc_op_name(how->function),
                                          fc_dtype_name(node->dtype)));
}

static bool keeps_last_values(const fc_expr *scan) {
    return scan->elements < scan->operands[0]->elements;
}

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
    kernel->cost = 3;
    kernel->in_order = how->op == FC_SWEEP_SELECT || fc_sweep_has_start(how->op);
    kernel->as.sweep.elements = elements;
    kernel->as.sweep.bytes = (ptrdiff_t)hold->bytes;
    kernel->as.sweep.counted = how->length_facts && !how->may_be_padded;
    fc_indexed_axis *axis = kernel->axes;
    *axis = (fc_indexed_axis){node->elements, (ptrdiff_t)fc_item_size(node->dtype), .number = -1};
    if (how->op == FC_SWEEP_SCAN)
        axis->stride = keeps_last_values(node) ? 0 : hold->strides[how->axis];
    if (how->op == FC_SWEEP_SCATTER && how->axis >= 0)
        *axis = (fc_indexed_axis){node->shape.lengths[how->axis], hold->strides[how->axis],
                                  .number = how->axis};
    if (how->op == FC_SWEEP_QUANTILES) {
        const fc_expr *lines = node->operands[0];
        kernel->dtype = lines->dtype;
        axis->length = lines->elements / elements;
        axis->stride = axis->length * (ptrdiff_t)fc_item_size(lines->dtype);
        kernel->cost = 20 * (float)axis->length;
        kernel->as.sweep.count = node->operands[1]->elements;
        kernel->as.sweep.skips_nan = how->skips_nan;
        kernel->as.sweep.is_median = how->is_median;
    }
    return !how->function || add_function(planner, kernel, node) ? kernel : NULL;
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

/* Where the result of each element lies, but for what its values decide. */
static fc_value *result_address(fc_draft *draft, const fc_hold *hold, bool in_chunks) {
    const fc_expr *node = hold->node;
    ptrdiff_t strides[FC_CONFIG_RANK] = {0};
    uintptr_t offset = in_chunks ? 0 : hold->offset;
    for (int axis = 0; node->as.sweep.op == FC_SWEEP_SCAN && axis < node->shape.rank; axis++)
        strides[axis] = node->shape.lengths[axis] > 1 ? hold->strides[axis] : 0;
    if (node->as.sweep.op == FC_SWEEP_SCATTER && node->operand_count == 4) {
        const fc_array_node *offsets = &node->operands[3]->as.array;
        ptrdiff_t size = (ptrdiff_t)fc_item_size(node->dtype);
        offset += (uintptr_t)(offsets->offset * size);
        for (int axis = 0; axis < draft->space.rank; axis++)
            strides[axis] = offsets->view.strides[axis] * size;
    }
    return address(draft, in_chunks ? FC_ORIGIN_CHUNK : hold->origin, offset, strides);
}

/* The operands that kernels/strided.h gives every sweep, and then those that are in memory. */
static bool lower_addresses(fc_draft *draft, const fc_hold *hold, const fc_strided *kernel,
                            fc_value **operands) {
    const fc_sweep_node *how = &hold->node->as.sweep;
    ptrdiff_t steps[FC_CONFIG_RANK] = {0};
    if (how->op == FC_SWEEP_SCAN || how->op == FC_SWEEP_QUANTILES) steps[how->axis] = 1;
    size_t state = 0;
    if (!fc_hold_bytes(draft->planner, 1, sizeof(ptrdiff_t), &state)) return false;
    operands[0] = kernel->run == fc_check_indices_kernel
                      ? address(draft, FC_ORIGIN_ZERO, 0, NULL)
                      : result_address(draft, hold, kernel->as.sweep.lanes);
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

/* An operand of a scatter in place may have been set aside, since it reads the destination. */
static bool lower_streamed(fc_draft *draft, const fc_hold *hold, const fc_expr *const *streamed,
                           size_t count, fc_value **values) {
    fc_frame frame;
    fc_frame_whole(&frame, draft->space.rank);
    const fc_expr *computed[2];
    fc_dtype dtypes[2];
    fc_value *lowered[2];
    size_t computed_count = 0;
    for (size_t i = 0; i < count; i++) {
        const fc_hold *aside = NULL;
        if (hold->reason == FC_HOLD_UPDATE && !streamed[i]->number)
            aside = fc_mark_of(draft->planner, fc_expanded(streamed[i]))->hold;
        values[i] = aside ? fc_value_share(draft, fc_lower_hold(draft, &frame, aside)) : NULL;
        if (aside && !values[i]) return false;
        if (aside) continue;
        dtypes[computed_count] = streamed[i]->dtype;
        computed[computed_count++] = streamed[i];
    }
    if (computed_count && !fc_lower(draft, &frame, computed, dtypes, computed_count, lowered))
        return false;
    for (size_t i = count; i-- > 0;)
        if (!values[i]) values[i] = lowered[--computed_count];
    return true;
}

/* A scan can run in place, so its operand may be computed straight into the result. */
static bool offer_result(fc_draft *draft, const fc_hold *hold, fc_value *operand) {
    if (keeps_last_values(hold->node) || operand->kind == FC_VALUE_MEMORY) return true;
    fc_frame frame;
    fc_frame_whole(&frame, draft->space.rank);
    operand->destination = fc_value_share(draft, fc_lower_hold(draft, &frame, hold));
    return operand->destination != NULL;
}

/* The pass that gives `kernel` the first `count` of `streamed`, in the shape of the first. */
static fc_engine_pass *streaming_pass(fc_planner *planner, const fc_hold *hold,
                                      const fc_strided *kernel, const fc_expr *const *streamed,
                                      size_t count) {
    fc_sweep_op op = hold->node->as.sweep.op;
    int addresses = FC_SWEEP_OPERANDS - 1 + (op == FC_SWEEP_QUANTILES ? 2 : 0);
    fc_draft *draft = fc_draft_new(planner, streamed[0]->shape);
    fc_value *value =
        draft ? fc_value_new(draft, FC_VALUE_STRIDED, FC_NO_DTYPE, addresses + (int)count) : NULL;
    if (!value || !lower_addresses(draft, hold, kernel, value->operands) ||
        !lower_streamed(draft, hold, streamed, count, value->operands + addresses))
        return NULL;
    value->as.strided = kernel;
    value->place.axes = draft->all;
    fc_value_add(draft, value);
    draft->ordered |= kernel->in_order && !kernel->as.sweep.lanes;
    draft->serial |= kernel->in_order && !kernel->as.sweep.lanes;
    draft->sweep = value;
    if (op == FC_SWEEP_SCAN && !offer_result(draft, hold, value->operands[addresses])) return NULL;
    return fc_finish_pass(draft, hold);
}

static fc_engine_pass *sweep_pass(fc_planner *planner, const fc_hold *hold) {
    const fc_expr *node = hold->node;
    fc_sweep_op op = node->as.sweep.op;
    const fc_expr *const *streamed = node->operands + fc_first_streamed(op);
    /* Positions go into addresses: the offsets of a scatter, and the lines of quantiles. */
    size_t count = op == FC_SWEEP_QUANTILES                          ? 0
                   : op == FC_SWEEP_SELECT || op == FC_SWEEP_SCATTER ? 2
                                                                     : 1;
    fc_strided *kernel = kernel_for(planner, hold, streamed[0]->elements);
    if (!kernel) return NULL;
    if (op == FC_SWEEP_SCATTER)
        kernel->as.sweep.lanes = fc_scatter_lanes(planner, hold, streamed[0]->elements);
    return streaming_pass(planner, hold, kernel, streamed, count);
}

/* An index out of range must be found before the destination is touched. */
static fc_engine_pass *checking_pass(fc_planner *planner, const fc_hold *hold) {
    const fc_expr *const *indices = &hold->node->operands[2];
    fc_strided *kernel = kernel_for(planner, hold, (*indices)->elements);
    if (!kernel) return NULL;
    kernel->run = fc_check_indices_kernel;
    kernel->name = "check of the indices";
    kernel->cost = 2;
    kernel->in_order = false;
    return streaming_pass(planner, hold, kernel, indices, 1);
}

bool fc_plan_own_passes(fc_planner *planner, const fc_hold *hold) {
    const fc_expr *node = hold->node;
    if (node->kind == FC_EXPR_JOIN) return plan_join(planner, hold);
    const fc_expr *streamed = node->operands[fc_first_streamed(node->as.sweep.op)];
    if (streamed->elements && (!fc_is_within_element_cap(planner, streamed, node->as.sweep.name) ||
                               !prepend(planner, sweep_pass(planner, hold), hold)))
        return false;
    if (hold->reason == FC_HOLD_UPDATE)
        return !streamed->elements || prepend(planner, checking_pass(planner, hold), hold);
    if (!fc_sweep_has_start(node->as.sweep.op) || !node->elements) return true;
    return prepend(planner, fc_filling_pass(planner, hold, node->operands[0]), hold);
}
