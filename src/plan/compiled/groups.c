/* Decides which values share a compiled loop. A cheap value is deferred until a kernel, a value of
 * another shape or a destination needs it, and then one loop computes it with all that it waits
 * for. So `exp(-x*x) * (a + b)` becomes a loop, a kernel, and a loop that also adds a and b. */
#include <math.h>
#include <string.h>

#include "core/dtype.h"
#include "plan/compiled/compiled.h"

enum {
    MOST_SLOTS = 6,      /* that a loop waits for: more would leave room only for short blocks */
    SMALLEST_SHARE = 16, /* a value with less than this part of the elements is left to kernels */
    SHORTEST_FOLDED =
        FC_SUM_RUN /* elements of a row; each row's partial results are folded again */
};

/* ---- Calls ---- */

static bool whole_constant(const fc_value *value, int64_t *number) {
    if (value->op != FC_NO_OP || fc_is_complex(value->dtype) || value->dtype == FC_FLOAT16)
        return false;
    union {
        uint64_t bits;
        float narrow;
        double wide;
    } item = {0};
    int spare_bits = 64 - 8 * (int)fc_item_size(value->dtype);
    memcpy(&item, (const void *)value->place.offset, fc_item_size(value->dtype));
    if (!fc_is_float(value->dtype)) {
        *number = (int64_t)item.bits;
        if (fc_has_sign(value->dtype)) *number = (int64_t)(item.bits << spare_bits) >> spare_bits;
        return true;
    }
    double real = value->dtype == FC_FLOAT32 ? (double)item.narrow : item.wide;
    *number = fabs(real) <= FC_LARGEST_WHOLE_POWER ? (int64_t)real : 0;
    return (double)*number == real;
}

static bool is_faster_by_number(fc_op op) {
    return op == FC_LEFT_SHIFT || op == FC_RIGHT_SHIFT || op == FC_FLOOR_DIVIDE ||
           op == FC_REMAINDER || op == FC_POWER;
}

fc_instruction fc_instruction_for(const fc_value *value) {
    fc_instruction call = {FC_LOOP_CALL, (uint8_t)value->dtype, .op = (uint8_t)value->op,
                           .computes_in = value->computes_in,
                           .operand_count = (uint8_t)value->operand_count};
    int64_t number = 0;
    if (is_faster_by_number(value->op) && whole_constant(value->operands[1], &number)) {
        call.operands[1] = FC_NUMBER_OPERAND;
        call.number = number;
    }
    return call;
}

/* ---- Groups ---- */

static void start_group(fc_group *group) {
    group->member_count = group->input_count = group->weight = group->slots = group->lookup_places =
        0;
}

static bool is_among(fc_value *const *values, int count, const fc_value *value) {
    while (count--) {
        if (values[count] == value) return true;
    }
    return false;
}

static bool fits(int weight, int inputs, int slots) {
    return weight <= FC_LOOP_OPERATIONS && inputs <= FC_MOST_INPUTS && slots <= MOST_SLOTS;
}

/* False if the group has become too large, which also bounds the recursion. */
static bool gather(fc_group *group, fc_value *value) {
    if (!value->deferred) {
        if (is_among(group->inputs, group->input_count, value)) return true;
        group->slots += value->kind != FC_VALUE_MEMORY;
        if (!fits(group->weight, group->input_count + group->lookup_places + 1, group->slots))
            return false;
        group->inputs[group->input_count++] = value;
        return true;
    }
    if (is_among(group->members, group->member_count, value)) return true;
    group->weight += value->weight;
    if (value->kind == FC_VALUE_STRIDED) group->lookup_places += value->operand_count;
    if (!fits(group->weight, group->input_count + group->lookup_places, group->slots)) return false;
    for (int i = 0; i < value->operand_count - value->takes_number; i++) {
        /* Without a dtype, it is only an address. */
        if (value->operands[i]->dtype && !gather(group, value->operands[i])) return false;
    }
    group->members[group->member_count++] = value;
    return true;
}

static bool gather_with_results(fc_group *group, fc_value *value) {
    fc_value *results[FC_MOST_RESULTS];
    return gather(group, value) && fc_group_results(group, results) <= FC_MOST_RESULTS;
}

/* Makes the group of `value` smaller. A value alone always fits. */
static bool schedule_heaviest_operand(fc_draft *draft, const fc_value *value) {
    fc_value *heaviest = NULL;
    for (int i = 0; i < value->operand_count; i++) {
        fc_value *operand = value->operands[i];
        if (operand->deferred &&
            (!heaviest || operand->waits_for.weight > heaviest->waits_for.weight))
            heaviest = operand;
    }
    return heaviest && fc_schedule_deferred(draft, heaviest);
}

/* False if the group does not fit; otherwise `*ok` says whether it was scheduled. */
__attribute__((noinline)) static bool schedule_if_it_fits(fc_draft *draft, fc_value *value,
                                                          bool *ok) {
    fc_group group;
    start_group(&group);
    if (!gather_with_results(&group, value)) return false;
    *ok = fc_schedule_group(draft, &group, NULL);
    return true;
}

bool fc_schedule_deferred(fc_draft *draft, fc_value *value) {
    bool ok = true;
    while (ok && value->deferred && !schedule_if_it_fits(draft, value, &ok)) {
        ok = schedule_heaviest_operand(draft, value);
    }
    return ok;
}

/* Adding up its operands' needs counts what they share twice, so a large sum is checked. */
static bool measure_group(fc_value *value) {
    int weight = value->weight, slots = 0;
    int inputs = value->kind == FC_VALUE_STRIDED ? value->operand_count : 0;
    for (int i = 0; i < value->operand_count; i++) {
        const fc_value *operand = value->operands[i];
        weight += operand->deferred ? operand->waits_for.weight : 0;
        inputs += operand->deferred ? operand->waits_for.inputs : 1;
        slots += operand->deferred ? operand->waits_for.slots : operand->kind != FC_VALUE_MEMORY;
    }
    if (!fits(weight, inputs, slots)) {
        fc_group group;
        start_group(&group);
        if (!gather(&group, value)) return false;
        weight = group.weight, inputs = group.input_count + group.lookup_places,
        slots = group.slots;
    }
    value->waits_for = (fc_group_size){(uint8_t)weight, (uint8_t)inputs, (uint8_t)slots};
    return true;
}

bool fc_defer(fc_draft *draft, fc_value *value) {
    fc_axes axes = value->place.axes;
    bool is_large =
        axes && fc_elements_along(&draft->nest, axes) >= draft->elements / SMALLEST_SHARE;
    if (is_large && value->kind == FC_VALUE_KERNEL) {
        fc_instruction call = fc_instruction_for(value);
        value->weight = (uint8_t)fc_loop_weight(&call);
        value->takes_number = call.operands[1] == FC_NUMBER_OPERAND;
    } else if (is_large && value->kind == FC_VALUE_STRIDED) {
        value->weight = (uint8_t)fc_lookup_weight(draft, value);
    }
    value->deferred = value->weight != 0;
    for (int i = 0; i < value->operand_count; i++) {
        fc_value *operand = value->operands[i];
        /* Indices are checked before the loop that uses them. */
        bool joins =
            value->deferred && value->kind == FC_VALUE_KERNEL && operand->place.axes == axes;
        if (!joins && !fc_schedule_deferred(draft, operand)) return false;
    }
    while (value->deferred && !measure_group(value)) {
        if (!schedule_heaviest_operand(draft, value)) return false;
    }
    return true;
}

bool fc_schedule_deferred_outputs(fc_draft *draft) {
    for (size_t first = 0; first < draft->output_count; first++) {
        fc_value *source = draft->outputs[first].source;
        fc_group group, larger;
        start_group(&group);
        if (!source->deferred || !gather_with_results(&group, source)) {
            if (!fc_schedule_deferred(draft, source)) return false;
            continue;
        }
        for (size_t i = first + 1; i < draft->output_count; i++) {
            fc_value *other = draft->outputs[i].source;
            if (!other->deferred || other->place.axes != source->place.axes) continue;
            larger = group;
            if (!gather_with_results(&larger, other)) break;
            group = larger;
        }
        if (!fc_schedule_group(draft, &group, NULL)) return false;
    }
    return true;
}

/* ---- Folds ---- */

static bool can_end_a_loop(const fc_draft *draft) {
    const fc_nest *nest = &draft->nest;
    const fc_value *folded = draft->folded;
    /* An extreme that skips NaN has a reducer of its own. */
    if (nest->reducer !=
        draft->planner->plan->kernels->reducer(nest->reduction, draft->folded->dtype))
        return false;
    if (nest->reduction != FC_SUM && nest->reduction != FC_MIN && nest->reduction != FC_MAX)
        return false;
    return (fc_is_integer(folded->dtype) || fc_is_float(folded->dtype)) && folded->deferred &&
           folded->place.axes == draft->all && nest->axes[0].length >= SHORTEST_FOLDED;
}

/* A float sum along rows has the reducer's lanes, and several copies of the body in each turn.
 * A look-up would cut its rows. */
static bool keeps_the_order(const fc_draft *draft, const fc_group *group) {
    if (group->lookup_places) return false;
    if (!fc_grouped_axes(&draft->nest) || !fc_is_reduced(&draft->nest, 0)) return true;
    return group->weight * FC_SUM_TURN <= FC_LOOP_OPERATIONS &&
           fc_widest_lane(group) == fc_item_size(draft->folded->dtype);
}

bool fc_schedule_deferred_fold(fc_draft *draft, bool *folded) {
    fc_value *value = draft->folded;
    fc_group group;
    start_group(&group);
    *folded = can_end_a_loop(draft) && gather(&group, value) && keeps_the_order(draft, &group);
    if (!*folded) return fc_schedule_deferred(draft, value);
    /* Counts and sums of bytes need no cast, which would leave few lanes. */
    fc_dtype from = value->operands[0]->dtype;
    if (value->op == FC_CAST && draft->nest.reduction == FC_SUM && fc_is_reduced(&draft->nest, 0) &&
        fc_is_integer(value->dtype) && fc_item_size(value->dtype) >= 4 &&
        (from == FC_BOOL || from == FC_UINT8)) {
        group.member_count--;
        value = value->operands[0];
    }
    return fc_schedule_group(draft, &group, value);
}
