/* Turns the values of a draft into steps, in the order that they were made. With kernels alone,
 * `y = exp(a[::2]) * b` is:
 *
 *   move a[::2] into slot 0      a kernel reads contiguous runs
 *   exp(slot 0)                  into a slot, which is free again after its last reader
 *   multiply(that, b)            b is read where it lies, and the product goes straight into y
 */
#include "core/dtype.h"
#include "plan/compiled/compiled.h"

/* A result this large would only push out of the cache what is still of use. */
static const float streaming_bytes = 64e6F;

static const float user_block_cost = 8;
static const float user_scalar_cost = 40;

static fc_rows_function *rows_function(const fc_draft *draft, const fc_step *step) {
    if (!FC_ROOMY || step->kind != FC_STEP_KERNEL) return NULL;
    const fc_stage_set *set = draft->planner->plan->kernels->stages(step->dtype);
    return set ? set->by_rows(step->op, step->scalars) : NULL;
}

/* A kernel that loops over rows itself needs less help with short ones. */
static fc_axes run_of(const fc_draft *draft, const fc_step *step) {
    enum { LONG_ROW = 24 };
    fc_axes row = step->axes & -step->axes;
    if (fc_elements_along(&draft->nest, row) >= LONG_ROW && rows_function(draft, step)) return row;
    return fc_run_axes(draft, step->axes);
}

/* It takes its operands at any strides, so only those that are swapped or the like are copied. */
static fc_step *strided_step(fc_draft *draft, fc_value *value) {
    fc_step *step = fc_step_new(draft, FC_STEP_STRIDED, value->dtype, value->place.axes,
                                1 + value->operand_count);
    if (!step) return NULL;
    step->as.strided = value->as.strided;
    step->cost = value->as.strided->cost;
    for (int i = 0; i < value->operand_count; i++)
        if (!(step->places[1 + i] = fc_operand_place(draft, value->operands[i], 0, true)))
            return NULL;
    return step;
}

static fc_step *call_step(fc_draft *draft, fc_value *value) {
    if (FC_HAS_GROUP(ROUTINES) && value->kind == FC_VALUE_STRIDED)
        return strided_step(draft, value);
    bool is_user = value->kind == FC_VALUE_USER;
    fc_step *step = fc_step_new(draft, is_user ? FC_STEP_USER : FC_STEP_KERNEL, value->dtype,
                                value->place.axes, 1 + value->operand_count);
    if (!step) return NULL;
    unsigned may_be_single = 0;
    if (is_user) {
        bool by_block = value->as.user->signature->block != NULL;
        step->as.user = value->as.user;
        step->cost = by_block ? user_block_cost : user_scalar_cost;
        may_be_single = by_block ? 0 : ~0U;
    } else {
        step->op = value->op;
        step->as.kernel = value->as.kernel.run;
        step->cost = (float)value->as.kernel.cost;
        may_be_single = value->as.kernel.scalars;
    }
    fc_axes run = run_of(draft, step);
    for (int i = 0; i < value->operand_count; i++) {
        const fc_place *place =
            fc_operand_place(draft, value->operands[i], run, (may_be_single >> i) & 1);
        if (!place) return NULL;
        step->places[1 + i] = place;
        size_t size = fc_item_size(value->operands[i]->dtype);
        if (size > step->widest) step->widest = (uint8_t)size;
        if (run & ~place->axes) step->scalars |= 1U << i;
    }
    fc_rows_function *rows = rows_function(draft, step);
    if (rows) {
        step->kind = FC_STEP_ROWS;
        step->as.rows = rows;
    }
    return step;
}

void fc_keep_hoisted_operands(const fc_step *step) {
    for (int i = 1; i < step->place_count; i++) {
        if (step->places[i]->origin != FC_ORIGIN_SCRATCH) continue;
        fc_slot *slot = (fc_slot *)step->places[i];
        slot->kept |= slot->depends != step->depends;
    }
}

static void use_operands(fc_draft *draft, const fc_value *value) {
    for (int i = 0; i < value->operand_count; i++) {
        if (value->operands[i]->in_chain) {
            use_operands(draft, value->operands[i]);
        } else {
            value->operands[i]->uses--;
            fc_free_if_unused(draft, value->operands[i]);
        }
    }
}

bool fc_take_slot(fc_draft *draft, fc_value *value) {
    fc_axes axes = value->place.axes;
    value->slot = fc_slot_take(draft, fc_item_size(value->dtype), axes, axes);
    if (value->slot) value->found = &value->slot->place;
    return value->slot != NULL;
}

static bool fits_destination(const fc_draft *draft, const fc_value *value) {
    return value->destination && value->place.axes == draft->all &&
           fc_is_plain_memory(draft, value->destination, fc_run_axes(draft, draft->all));
}

bool fc_is_worth_streaming(const fc_draft *draft, const fc_value *value) {
    float bytes = (float)draft->elements * (float)fc_item_size(value->dtype);
    return bytes >= streaming_bytes && value->uses == 1 &&
           !(FC_HAS_GROUP(ROUTINES) && draft->sweep);
}

bool fc_schedule_call(fc_draft *draft, fc_value *value) {
    bool direct = fits_destination(draft, value);
    fc_step *step =
        value->chain_operations > 1 ? fc_chain_step(draft, value) : call_step(draft, value);
    if (!step) return false;
    fc_keep_hoisted_operands(step);
    use_operands(draft, value);
    if (direct && !value->destination->uses) {
        value->found = &value->destination->place;
    } else if (!fc_take_slot(draft, value)) {
        return false;
    }
    step->places[0] = value->found;
    fc_step_add(draft, step);
    return true;
}

static bool schedule_reduction(fc_draft *draft, fc_value *value) {
    fc_draft *inner = value->as.inner;
    const fc_reducer *reducer = inner->nest.reducer;
    fc_axes axes = value->place.axes;
    fc_step *step = fc_step_new(draft, FC_STEP_REDUCE, value->dtype, axes, 3);
    fc_slot *states = fc_slot_take(draft, reducer->value_size, axes, axes);
    fc_slot *extras = fc_slot_take(draft, reducer->extra_size, axes, axes);
    if (!step || !states || !extras || !fc_take_slot(draft, value) || !fc_schedule(inner))
        return false;
    step->places[0] = value->found;
    step->places[1] = &states->place;
    step->places[2] = &extras->place;
    step->as.inner = &inner->nest;
    step->cost = 1 + inner->cost / (float)fc_elements_along(&draft->nest, axes);
    fc_step_add(draft, step);
    fc_slot_free(draft, states);
    fc_slot_free(draft, extras);
    return true;
}

static bool schedule_row_fold(fc_draft *draft, fc_value *value) {
    fc_value *operand = value->operands[0];
    fc_axes axes = value->place.axes;
    const fc_place *rows = fc_operand_place(draft, operand, draft->whole_rows, false);
    fc_step *step = fc_step_new(draft, FC_STEP_ROW_FOLD, value->dtype, axes | draft->whole_rows, 4);
    fc_slot *states = fc_slot_take(draft, value->as.reducer->value_size, axes, axes);
    fc_slot *extras = fc_slot_take(draft, value->as.reducer->extra_size, axes, axes);
    if (!rows || !step || !states || !extras || !fc_take_slot(draft, value)) return false;
    step->places[0] = value->found;
    step->places[1] = &states->place;
    step->places[2] = &extras->place;
    step->places[3] = rows;
    step->as.reducer = value->as.reducer;
    step->reduction = value->reduction;
    step->cost = FC_FOLD_COST;
    fc_keep_hoisted_operands(step);
    use_operands(draft, value);
    fc_step_add(draft, step);
    return true;
}

/* A search of bools may stop at its answer, unless the rest could fail or be noticed. */
static bool can_settle(const fc_draft *draft) {
    if (draft->folded->dtype != FC_BOOL || draft->positions) return false;
    for (const fc_step *step = draft->nest.steps; step; step = step->next) {
        if (step->kind >= FC_STEP_USER && step->kind != FC_STEP_MOVE) return false;
        if (step->op == FC_POWER || (step->kind == FC_STEP_LOOP && step->as.loop->lookups))
            return false;
    }
    return true;
}

static bool schedule_fold(fc_draft *draft) {
    enum { FAR_CACHE_BYTES = 16 << 20 };
    static const fc_place no_positions = {0};
    fc_step *step = fc_step_new(draft, FC_STEP_FOLD, draft->folded->dtype, draft->all, 3);
    if (!step) return false;
    step->places[0] = &draft->nest.states;
    step->places[1] = fc_operand_place(draft, draft->folded, fc_folded_run(draft), false);
    step->places[2] = draft->positions ? &draft->positions->place : &no_positions;
    step->cost = FC_FOLD_COST;
    draft->nest.settles = FC_ROOMY && can_settle(draft);
    if (!step->places[1]) return false;
    draft->nest.folds_uncached =
        FC_ROOMY &&
        fc_outgrows(&draft->nest, step->places[1], fc_item_size(step->dtype), FAR_CACHE_BYTES);
    fc_step_add(draft, step);
    return true;
}

/* What was not computed in place is copied last, when every operand has been read. */
static bool schedule_stores(fc_draft *draft) {
    for (size_t i = 0; i < draft->output_count; i++) {
        fc_value *source = draft->outputs[i].source;
        if (!source->is_destination || source->slot) continue;
        if (source != draft->outputs[i].destination && !fc_copy_aside(draft, source)) return false;
    }
    for (size_t i = 0; i < draft->output_count; i++) {
        const fc_output *output = &draft->outputs[i];
        if (output->source->found == &output->destination->place) continue;
        if (!fc_store(draft, output->source, output->destination)) return false;
    }
    return true;
}

static float cost_of(const fc_draft *draft) {
    float cost = 0;
    for (const fc_step *step = draft->nest.steps; step; step = step->next) {
        /* What a cheap operation costs is the bytes that it moves. */
        float width = (float)step->widest / 8;
        float each = step->cost <= FC_MOVE_COST && step->kind != FC_STEP_LOOP ? step->cost * width
                                                                              : step->cost;
        for (int i = 0; i < step->place_count; i++) {
            const fc_place *place = step->places[i];
            if (place->origin != FC_ORIGIN_SCRATCH && place->axes == step->axes) each += width;
        }
        cost += each * (float)fc_elements_along(&draft->nest, step->depends);
    }
    return cost;
}

#define COMPILES(draft) (FC_HAVE_COMPILER && (draft)->planner->compiles)

static bool schedule_ending(fc_draft *draft) {
    if (!FC_HAS_GROUP(REDUCTIONS) || !draft->folded) {
        return (!COMPILES(draft) || fc_schedule_deferred_outputs(draft)) && schedule_stores(draft);
    }
    bool folded = false;
    if (COMPILES(draft) && !fc_schedule_deferred_fold(draft, &folded)) return false;
    return folded || schedule_fold(draft);
}

bool fc_schedule(fc_draft *draft) {
    if (draft->elements == 0) return true;
    if (FC_ROOMY && draft->folded && !fc_group_terms(draft)) return false;
    if (!COMPILES(draft)) fc_find_chains(draft);
    for (fc_value *value = draft->values; value; value = value->next) {
        if (value->kind == FC_VALUE_MEMORY) {
            value->found = &value->place;
        } else if (FC_HAS_GROUP(REDUCTIONS) && value->kind == FC_VALUE_REDUCTION) {
            if (!schedule_reduction(draft, value)) return false;
        } else {
            if (COMPILES(draft) && !fc_defer(draft, value)) return false;
            if (value->deferred || value->in_chain) continue;
            bool folds = FC_ROOMY && value->kind == FC_VALUE_ROW_FOLD;
            if (!(folds ? schedule_row_fold : fc_schedule_call)(draft, value)) return false;
        }
    }
    if (!schedule_ending(draft)) return false;
    if (COMPILES(draft)) fc_loops_fetch_ahead(draft);
    draft->cost = cost_of(draft);
    return true;
}
