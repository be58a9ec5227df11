/* Operations on arrays. Each is checked in full and gives a pending array, so that computing it
 * later cannot fail. */
#include "region.h"

int cost_of(fc_op op) {
    if ((op >= FC_CAST && op <= FC_MULTIPLY) || (op >= FC_NEGATIVE && op <= FC_CLIP)) return 1;
    if (op == FC_DIVIDE || op == FC_SQRT) return COST_OF_DIVIDING;
    return op == FC_NO_OP || op == OP_ROUTINE ? COST_OF_REDUCING : COST_OF_A_FUNCTION;
}

/* One cheap operation is as quick in NumPy, until it is large enough for threads. */
static ptrdiff_t gain_of(fc_op op, value *const *operands, int count) {
    enum { ELEMENTS_FOR_THREADS = 1 << 16 };
    ptrdiff_t gain = op == FC_CAST ? GAIN_OPERATION / 2 : GAIN_OPERATION;
    for (int i = 0; i < count; i++) {
        const value *x = operands[i];
        if (x->kind == VALUE_PENDING || x->elements >= ELEMENTS_FOR_THREADS || cost_of(op) > 1 ||
            op == FC_WHERE || (x->rank > 1 && !is_in_c_order(x)))
            gain += x->elements / 4;
    }
    return gain;
}

value *new_pending(run *r, recipe how, value *const *operands, int count) {
    int height = 0;
    for (int i = 0; i < count; i++) {
        value *operand = operands[i];
        if (operand->kind != VALUE_PENDING) continue;
        if (operand->height >= TALLEST_TREE && !settle(r, &operand, 1)) return NULL;
        if (operand->kind == VALUE_PENDING && operand->height > height) height = operand->height;
    }
    value *x = new_value(&r->values, VALUE_PENDING);
    if (!x) return NULL;
    x->height = (uint16_t)(height + 1);
    x->how = how;
    x->count = (uint8_t)count;
    for (int i = 0; i < count; i++) x->operands[i] = operands[i];
    x->is_writable = x->is_fresh = r->has_fused = r->has_pending = true;
    r->gain += gain_of(how.op, operands, count);
    return x;
}

static bool have_same_numbers(const value *a, const value *b) {
    return a->is_weak == b->is_weak && memcmp((const char *)&a->element, (const char *)&b->element,
                                              fc_dtype_size(a->dtype)) == 0;
}

static bool are_alike(const value *a, const value *b, int depth) {
    if (a == b) return true;
    if (a->kind != b->kind || a->dtype != b->dtype || depth == 0) return false;
    if (a->kind == VALUE_MEMORY) return is_same_view(a, b);
    if (a->kind == VALUE_NUMBER) return have_same_numbers(a, b);
    if (a->how.op != b->how.op || !is_elementwise(a) || !have_one_shape(a, b)) return false;
    for (int i = 0; i < a->count; i++)
        if (!are_alike(a->operands[i], b->operands[i], depth - 1)) return false;
    return true;
}

bool have_same_elements(const value *a, const value *b) {
    enum { DEEPEST_COMPARED = 6 };
    return are_alike(a, b, DEEPEST_COMPARED);
}

/* ---- Element-wise calls ---- */

/* NumPy raises for some integers, and has its own ways with booleans. */
static bool is_safe_power(const value *result, const value *base, const value *exponent) {
    if (base->dtype == FC_BOOL) return false;
    if (!is_integer_dtype(result->dtype)) return true;
    ptrdiff_t power = 0;
    return fc_dtype_kind(exponent->dtype) == 'u' || (read_integer(exponent, &power) && power >= 0);
}

/* A Python integer must fit the dtype that it meets. */
static bool do_integers_fit(const value *result, value *const *operands, int count) {
    for (int i = 0; i < count; i++) {
        if (!is_weak_integer(operands[i])) continue;
        if (!fits_dtype(operands[i], result->dtype)) return false;
        for (int j = 0; j < count; j++)
            if (!fits_dtype(operands[i], operands[j]->dtype)) return false;
    }
    return true;
}

static value *call_on_arrays(run *r, fc_op op, value *const *operands, int count) {
    value *x = new_pending(r, (recipe){.op = op}, operands, count);
    if (!x) return NULL;
    x->dtype = result_dtype(&x->how, operands, count);
    if (!x->dtype || !broadcast_operands(x, operands, count, r->region->rules))
        return decline(r, REASON_ERROR, NULL);
    if (!x->elements) return decline(r, REASON_EMPTY, NULL);
    if (x->elements > operands[0]->elements && x->elements > operands[count - 1]->elements)
        r->gain += x->elements / 4;
    if (!x->rank) return decline(r, REASON_ARGUMENTS, NULL);
    if (!do_integers_fit(x, operands, count) ||
        (op == FC_POWER && !is_safe_power(x, operands[0], operands[1])))
        return decline(r, REASON_VALUES, NULL);
    lay_out_as_operands(x, operands, count);
    return x;
}

/* `f(a[mask], b[mask])` is `f(a, b)[mask]`. Returns the mask, if all the operands allow that. */
static value *shared_mask(value *const *operands, int count) {
    value *mask = NULL;
    for (int i = 0; i < count; i++) {
        if (operands[i]->kind == VALUE_NUMBER) continue;
        if (operands[i]->kind != VALUE_SELECTION) return NULL;
        if (mask && !have_same_elements(mask, operands[i]->operands[1])) return NULL;
        mask = operands[i]->operands[1];
    }
    return mask;
}

static value *call_on_selections(run *r, fc_op op, value *const *operands, int count, value *mask) {
    value *whole[3];
    for (int i = 0; i < count; i++)
        whole[i] = operands[i]->kind == VALUE_SELECTION ? operands[i]->operands[0] : operands[i];
    value *result = call_on_arrays(r, op, whole, count);
    return result ? select_by_mask(r, result, mask) : NULL;
}

value *elementwise(run *r, fc_op op, value *const *operands, int count) {
    value *mask = shared_mask(operands, count);
    /* Elements outside the mask must not be the cause of a warning. */
    bool may_warn =
        op == FC_FLOOR_DIVIDE || op == FC_REMAINDER || op == FC_FMOD || op == FC_RECIPROCAL;
    if (mask && !may_warn && !is_sparse_mask(r, mask, cost_of(op) >= COST_OF_A_FUNCTION))
        return call_on_selections(r, op, operands, count, mask);
    if (mask && PyErr_Occurred()) return NULL;
    for (int i = 0; i < count; i++) {
        value *x = operands[i];
        if (x->kind == VALUE_SELECTION && !settle_selection(r, x)) return NULL;
        if (!is_array_value(x) && x->kind != VALUE_NUMBER) return decline(r, REASON_OPERAND, x);
    }
    return call_on_arrays(r, op, operands, count);
}

/* ---- Operators ---- */

/* NumPy writes an operator's result over a large operand that nothing else refers to, and so the
 * result has that operand's layout. */
static bool would_be_reused(const value *x, const value *other, const value *result) {
    enum { FEWEST_BYTES = 256 * 1024 };
    if (!x->is_fresh || x->is_named || x->dtype != result->dtype || bytes_of(x) < FEWEST_BYTES)
        return false;
    return have_one_shape(x, other) && fc_can_cast(other->dtype, x->dtype, FC_CASTING_SAFE);
}

static void follow_reuse(value *result, const value *left, const value *right) {
    fc_op op = result->how.op;
    bool commutes =
        op == FC_ADD || op == FC_MULTIPLY || (op >= FC_BITWISE_AND && op <= FC_BITWISE_XOR);
    bool reuses = commutes || op == FC_SUBTRACT || op == FC_DIVIDE || op == FC_FLOOR_DIVIDE ||
                  op == FC_LEFT_SHIFT || op == FC_RIGHT_SHIFT;
    if (reuses && would_be_reused(left, right, result))
        lay_out_like(result, left);
    else if (commutes && would_be_reused(right, left, result))
        lay_out_like(result, right);
}

value *operate(run *r, const step *s, value *const *operands, int count) {
    const value *left = operands[0], *right = operands[count - 1];
    if (left->kind == VALUE_NUMBER && right->kind == VALUE_NUMBER)
        return operate_on_numbers(r, s, operands, count);
    value *result = elementwise(r, (fc_op)s->number, operands, count);
    if (result && result->rank > 1 && count == 2) follow_reuse(result, left, right);
    return result;
}

/* ---- Casts and reductions ---- */

value *cast_like(run *r, value *x, fc_dtype dtype, const value *model) {
    if (!model->elements) return decline(r, REASON_EMPTY, NULL);
    /* NumPy warns that the imaginary part is lost. */
    if (is_complex_dtype(x->dtype) && !is_complex_dtype(dtype))
        return decline(r, REASON_VALUES, NULL);
    value *result = new_pending(r, (recipe){.op = FC_CAST}, &x, 1);
    if (!result) return NULL;
    result->dtype = dtype;
    copy_shape(result, model);
    lay_out_like(result, model);
    return result;
}

value *as_number(run *r, value *x) {
    value *number = new_value(&r->values, VALUE_NUMBER);
    value *place = new_value(&r->values, VALUE_MEMORY);
    if (!number || !place) return NULL;
    number->dtype = place->dtype = x->dtype;
    place->data = (char *)&number->element;
    return compute_into(r, place, x) ? number : NULL;
}

value *reduce(run *r, value *x, recipe how) {
    if (!x->elements) return decline(r, REASON_EMPTY, NULL);
    value *result = new_pending(r, how, &x, 1);
    if (!result) return NULL;
    for (int axis = 0; axis < x->rank; axis++) {
        bool is_reduced = how.axes >> axis & 1;
        if (is_reduced && !how.keepdims) continue;
        result->lengths[result->rank] = is_reduced ? 1 : x->lengths[axis];
        result->elements *= result->lengths[result->rank++];
    }
    /* With no degrees of freedom NumPy warns. */
    if (how.ddof >= x->elements / result->elements) return decline(r, REASON_VALUES, NULL);
    result->dtype = result_dtype(&how, &x, 1);
    if (!result->dtype) return decline(r, REASON_ERROR, NULL);
    if (how.reduction == FC_ARGMIN || how.reduction == FC_ARGMAX) {
        lay_out_in_c_order(result);
        if (x->kind == VALUE_MEMORY) r->gain -= GAIN_OPERATION + (x->elements / 4);
    } else {
        lay_out_reduction(result, x);
        r->gain += 3 * GAIN_OPERATION; /* NumPy's other reductions start slowly */
    }
    return result->rank ? result : as_number(r, result);
}
