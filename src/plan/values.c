/* The values of a draft, of which equal ones are made only once. */
#include <string.h>

#include "core/context.h"
#include "core/dtype.h"
#include "core/hash.h"
#include "plan/draft.h"

enum { FIRST_BUCKETS = FC_ROOMY ? 16 : 4 };

void *fc_planner_out_of_memory(fc_planner *planner) {
    planner->status = fc_out_of_memory(planner->error);
    return NULL;
}

fc_draft *fc_draft_new(fc_planner *planner, fc_shape space) {
    size_t bytes = sizeof(fc_draft) + FIRST_BUCKETS * sizeof(fc_value *);
    fc_draft *draft = fc_planner_take(planner, bytes);
    if (!draft) return NULL;
    memset(draft, 0, bytes);
    draft->planner = planner;
    draft->space = space;
    draft->values_end = &draft->values;
    draft->steps_end = &draft->nest.steps;
    draft->table = (fc_value **)(draft + 1);
    draft->table_mask = FIRST_BUCKETS - 1;
    size_t elements = 1;
    for (int axis = 0; axis < space.rank; axis++) {
        elements *= (size_t)space.lengths[axis];
        if (space.lengths[axis] != 1) draft->all |= fc_axis_bit(axis);
    }
    draft->elements = (ptrdiff_t)elements;
    return draft;
}

fc_value *fc_value_new(fc_draft *draft, fc_value_kind kind, fc_dtype dtype, int operand_count) {
    size_t extra = operand_count ? (size_t)operand_count * sizeof(fc_value *)
                                 : (size_t)draft->space.rank * sizeof(ptrdiff_t);
    fc_value *value = fc_planner_take(draft->planner, sizeof(fc_value) + extra);
    if (!value) return NULL;
    *value = (fc_value){.place.strides = (ptrdiff_t *)(value + 1),
                        .operands = (fc_value **)(value + 1),
                        .kind = kind,
                        .dtype = dtype,
                        .operand_count = operand_count};
    return value;
}

void fc_value_add(fc_draft *draft, fc_value *value) {
    for (int i = 0; i < value->operand_count; i++) value->operands[i]->uses++;
    *draft->values_end = value;
    draft->values_end = &value->next;
}

/* A constant is memory in the plan, which its bytes identify. */
static bool is_constant(const fc_value *value) { return value->op == FC_NO_OP; }

static const void *constant_bytes(const fc_value *value) {
    return (const void *)value->place.offset;
}

static bool are_same_kernels(const fc_strided *a, const fc_strided *b) {
    return a->axis_count == b->axis_count &&
           !memcmp((const char *)a, (const char *)b,
                   sizeof *a + (size_t)a->axis_count * sizeof *a->axes);
}

bool fc_values_equal(const fc_value *a, const fc_value *b) {
    if (a->kind != b->kind || a->dtype != b->dtype || a->op != b->op) return false;
    if (FC_ROOMY && a->kind == FC_VALUE_ROW_FOLD && a->as.reducer != b->as.reducer) return false;
    if (a->kind != FC_VALUE_MEMORY) {
        if (a->kind == FC_VALUE_KERNEL && a->as.kernel.run != b->as.kernel.run) return false;
        if (FC_HAS_GROUP(ROUTINES) && a->kind == FC_VALUE_STRIDED &&
            !are_same_kernels(a->as.strided, b->as.strided))
            return false;
        if (a->kind == FC_VALUE_USER && a->as.user->signature != b->as.user->signature)
            return false;
        if (a->kind == FC_VALUE_USER && a->as.user->function != b->as.user->function) return false;
        return !memcmp(a->operands, b->operands, (size_t)a->operand_count * sizeof(fc_value *));
    }
    if (is_constant(a)) {
        return !memcmp(constant_bytes(a), constant_bytes(b), fc_item_size(a->dtype));
    }
    if (a->place.offset != b->place.offset || a->place.origin != b->place.origin) return false;
    if (a->place.axes != b->place.axes || a->swapped != b->swapped) return false;
    for (fc_axes axes = a->place.axes; axes; axes &= axes - 1) {
        int axis = fc_lowest_axis(axes);
        if (a->place.strides[axis] != b->place.strides[axis]) return false;
    }
    return a->as.array == b->as.array;
}

static size_t hash_of(const fc_value *value) {
    size_t hash = (size_t)value->op + (size_t)value->place.origin;
    if (is_constant(value))
        return fc_hash_bytes(hash, constant_bytes(value), fc_item_size(value->dtype));
    if (value->kind == FC_VALUE_MEMORY) {
        for (fc_axes axes = value->place.axes; FC_ROOMY && axes; axes &= axes - 1) {
            hash = fc_hash_word(hash, (uintptr_t)value->place.strides[fc_lowest_axis(axes)]);
        }
        return fc_hash_word(hash, value->place.offset + (uintptr_t)value->as.array);
    }
    for (int i = 0; i < value->operand_count; i++)
        hash = fc_hash_word(hash, (uintptr_t)value->operands[i]);
    return hash;
}

static bool grow_table(fc_draft *draft) {
    uint32_t buckets = 4 * (draft->table_mask + 1);
    fc_value **table = FC_PLANNER_NEW(draft->planner, fc_value *, buckets);
    if (!table) return false;
    for (uint32_t i = 0; i < buckets; i++) table[i] = NULL;
    for (uint32_t i = 0; i <= draft->table_mask; i++) {
        for (fc_value *value = draft->table[i], *next = NULL; value; value = next) {
            fc_value **bucket = &table[hash_of(value) & (buckets - 1)];
            next = value->same_hash;
            value->same_hash = *bucket;
            *bucket = value;
        }
    }
    draft->table = table;
    draft->table_mask = buckets - 1;
    return true;
}

fc_value *fc_value_share(fc_draft *draft, fc_value *value) {
    if (!value) return NULL;
    if (FC_ROOMY && ++draft->lookups / 4 > draft->table_mask && !grow_table(draft)) return NULL;
    fc_value **bucket = &draft->table[hash_of(value) & draft->table_mask];
    for (fc_value *other = *bucket; other; other = other->same_hash) {
        if (fc_values_equal(value, other)) return other;
    }
    value->same_hash = *bucket;
    *bucket = value;
    fc_value_add(draft, value);
    return value;
}

static fc_value *kernel_value(fc_draft *draft, fc_op op, fc_kernel kernel, fc_dtype computes_in,
                              fc_dtype result, fc_value *const *operands, int count) {
    if (!kernel.run) {
        draft->planner->status =
            fc_fail(draft->planner->error, FC_ERROR_UNSUPPORTED, "this build has no %s for %s",
                    fc_op_name(op), fc_dtype_name(operands[count - 1]->dtype));
        return NULL;
    }
    fc_value *value = fc_value_new(draft, FC_VALUE_KERNEL, result, count);
    if (!value) return NULL;
    value->op = op;
    value->as.kernel = kernel;
    value->computes_in = (uint8_t)computes_in;
    for (int i = 0; i < count; i++) {
        value->operands[i] = operands[i];
        value->place.axes |= operands[i]->place.axes;
    }
    return fc_value_share(draft, value);
}

fc_value *fc_value_cast(fc_draft *draft, fc_value *value, fc_dtype dtype) {
    if (!value || value->dtype == dtype) return value;
    /* Compilers vectorise each half of this cast, but not the whole. */
    fc_dtype part = fc_part_dtype(value->dtype);
    if (FC_ROOMY && fc_is_complex(value->dtype) && fc_is_integer(dtype) && FC_HAS_DTYPE(part))
        return fc_value_cast(draft, fc_value_cast(draft, value, part), dtype);
    fc_kernel kernel = draft->planner->plan->kernels->cast(value->dtype, dtype);
    return kernel_value(draft, FC_CAST, kernel, value->dtype, dtype, &value, 1);
}

static fc_value *call_in_float32(fc_draft *draft, fc_op op, fc_dtype result,
                                 fc_value *const *operands, int count) {
    fc_value *wide[3] = {0};
    for (int i = 0; i < count; i++) {
        bool half = operands[i]->dtype == FC_FLOAT16;
        wide[i] = half ? fc_value_cast(draft, operands[i], FC_FLOAT32) : operands[i];
    }
    fc_dtype wide_result = result == FC_FLOAT16 ? FC_FLOAT32 : result;
    return fc_value_cast(draft, fc_value_call(draft, op, FC_FLOAT32, wide_result, wide, count),
                         result);
}

fc_value *fc_value_call(fc_draft *draft, fc_op op, fc_dtype computes_in, fc_dtype result,
                        fc_value *const *operands, int count) {
    for (int i = 0; i < count; i++) {
        if (!operands[i]) return NULL;
    }
    /* With one use of its operand instead of two, a square can join a chain. */
    if (op == FC_MULTIPLY && operands[0] == operands[1] && fc_is_float(computes_in)) {
        op = FC_SQUARE;
        count = 1;
    }
    fc_kernel kernel = draft->planner->plan->kernels->function(op, computes_in);
    if (FC_HAS_DTYPE(FC_FLOAT16) && !kernel.run && computes_in == FC_FLOAT16) {
        return call_in_float32(draft, op, result, operands, count);
    }
    return kernel_value(draft, op == FC_POWER_BY_NUMBER ? FC_POWER : op, kernel, computes_in,
                        result, operands, count);
}

static fc_value *late_number(fc_draft *draft, fc_dtype dtype, const fc_expr *node) {
    fc_engine_plan *plan = draft->planner->plan;
    fc_value *value = fc_value_new(draft, FC_VALUE_MEMORY, dtype, 0);
    fc_late_number *late = FC_PLANNER_NEW(draft->planner, fc_late_number, 1);
    if (!value || !late) return NULL;
    *late = (fc_late_number){plan->late_numbers, node, value->dtype, plan->number_bytes};
    plan->late_numbers = late;
    plan->number_bytes += FC_LARGEST_ITEM;
    value->place.origin = FC_ORIGIN_NUMBERS;
    value->place.offset = late->offset;
    fc_value_add(draft, value);
    return value;
}

fc_value *fc_value_constant(fc_draft *draft, fc_dtype dtype, const void *element) {
    fc_value *value = fc_value_new(draft, FC_VALUE_MEMORY, dtype, 0);
    if (!value) return NULL;
    value->op = FC_NO_OP;
    value->place.offset = (uintptr_t)element;
    return fc_value_share(draft, value);
}

fc_value *fc_value_number(fc_draft *draft, const fc_expr *node, fc_dtype dtype) {
    fc_planner *planner = draft->planner;
    if (planner->request->prepared && (node->facts & FC_TREE_HAS_PARAMETER)) {
        return late_number(draft, dtype, node);
    }
    void *element = fc_planner_take(planner, fc_item_size(dtype));
    if (!element) return NULL;
    if (!fc_planner_ok(planner, fc_number_store(node->number, dtype, element, planner->error))) {
        return NULL;
    }
    return fc_value_constant(draft, dtype, element);
}
