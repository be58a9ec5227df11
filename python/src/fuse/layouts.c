/* Shapes and strides. A fused function must return the layouts that NumPy would, and NumPy decides
 * them one operation at a time, so each pending array carries the strides that it would have had.
 */
#include "values.h"

bool have_one_shape(const value *a, const value *b) {
    if (a->rank != b->rank) return false;
    for (int axis = 0; axis < a->rank; axis++)
        if (a->lengths[axis] != b->lengths[axis]) return false;
    return true;
}

bool is_same_view(const value *a, const value *b) {
    if (a->data != b->data || a->dtype != b->dtype || !have_one_shape(a, b)) return false;
    for (int axis = 0; axis < a->rank; axis++)
        if (a->strides[axis] != b->strides[axis] && a->lengths[axis] > 1) return false;
    return true;
}

fc_view view_of_value(const value *x) {
    return (fc_view){x->data, x->dtype, 0, shape_of(x), x->strides};
}

size_t bytes_of(const value *x) { return (size_t)x->elements * fc_dtype_size(x->dtype); }

/* The addresses that it lies between, with room at the top for an element of any dtype. */
static void find_span(const value *x, uintptr_t *low, uintptr_t *high) {
    *low = (uintptr_t)x->data;
    *high = *low + sizeof x->element;
    for (int axis = 0; axis < x->rank; axis++) {
        ptrdiff_t reach = (x->lengths[axis] - 1) * x->strides[axis];
        *(reach < 0 ? low : high) += (uintptr_t)reach;
    }
}

bool may_overlap(const value *a, const value *b) {
    uintptr_t a_low, a_high, b_low, b_high;
    find_span(a, &a_low, &a_high);
    find_span(b, &b_low, &b_high);
    if (a_high <= b_low || b_high <= a_low) return false;
    fc_view first = view_of_value(a), second = view_of_value(b);
    return a->data == b->data || fc_views_may_overlap(&first, &second);
}

static bool is_contiguous(const value *x, bool in_fortran_order) {
    ptrdiff_t stride = (ptrdiff_t)fc_dtype_size(x->dtype);
    for (int i = 0; i < x->rank; i++) {
        int axis = in_fortran_order ? i : x->rank - 1 - i;
        if (x->lengths[axis] != 1 && x->strides[axis] != stride) return false;
        stride *= x->lengths[axis];
    }
    return true;
}

bool is_in_c_order(const value *x) { return is_contiguous(x, false); }

void copy_shape(value *to, const value *from) {
    to->rank = from->rank;
    to->elements = from->elements;
    memcpy(to->lengths, from->lengths, sizeof to->lengths);
}

bool broadcast_operands(value *result, value *const *operands, int count, unsigned rules) {
    const value *widest = operands[0];
    bool stretches = false;
    for (int i = 1; i < count; i++) {
        stretches |= operands[i]->rank && widest->rank && !have_one_shape(operands[i], widest);
        if (operands[i]->rank > widest->rank) widest = operands[i];
    }
    copy_shape(result, widest);
    if (!stretches) return true;
    fc_shape shapes[3], shape;
    for (int i = 0; i < count; i++) shapes[i] = shape_of(operands[i]);
    if (fc_broadcast_shapes(shapes, (size_t)count, rules, result->lengths, &shape, NULL) != FC_OK)
        return false;
    result->elements = fc_shape_size(shape);
    return result->elements >= 0 && result->elements < PTRDIFF_MAX / (ptrdiff_t)sizeof(npy_cdouble);
}

/* ---- Orders of axes, which list the innermost first ---- */

static void start_in_c_order(int *order, int rank) {
    for (int i = 0; i < rank; i++) order[i] = rank - 1 - i;
}

static void lay_out(value *result, const int *order) {
    ptrdiff_t stride = (ptrdiff_t)fc_dtype_size(result->dtype);
    for (int i = 0; i < result->rank; i++) {
        result->strides[order[i]] = stride;
        stride *= result->lengths[order[i]];
    }
}

void lay_out_in_c_order(value *result) {
    int order[MOST_AXES];
    start_in_c_order(order, result->rank);
    lay_out(result, order);
}

static void lay_out_in_fortran_order(value *result) {
    static const int order[MOST_AXES] = {0, 1, 2, 3, 4, 5};
    lay_out(result, order);
}

static ptrdiff_t magnitude(ptrdiff_t stride) { return stride < 0 ? -stride : stride; }

/* How far `x` moves along an axis of a result of `rank` axes. */
static ptrdiff_t step_along(const value *x, int axis, int rank) {
    axis -= rank - x->rank;
    return axis < 0 || x->lengths[axis] == 1 ? 0 : magnitude(x->strides[axis]);
}

/* An axis moves inside another only if every operand that moves along both agrees. */
static void sort_axes(int *order, int rank, const value *const *operands, int count) {
    start_in_c_order(order, rank);
    for (int i = 1; i < rank; i++) {
        int axis = order[i], place = i;
        for (int j = i - 1; j >= 0; j--) {
            bool is_for = false, is_against = false;
            for (int k = 0; k < count; k++) {
                ptrdiff_t own = step_along(operands[k], axis, rank);
                ptrdiff_t other = step_along(operands[k], order[j], rank);
                if (own && other) *(own < other ? &is_for : &is_against) = true;
            }
            if (is_against) break;
            if (is_for) place = j;
        }
        for (int j = i; j > place; j--) order[j] = order[j - 1];
        order[place] = axis;
    }
}

void lay_out_as_operands(value *result, value *const *operands, int count) {
    int order[MOST_AXES];
    sort_axes(order, result->rank, (const value *const *)operands, count);
    lay_out(result, order);
}

void lay_out_like(value *result, const value *model) {
    if (is_in_c_order(model)) {
        lay_out_in_c_order(result);
    } else if (is_contiguous(model, true)) {
        lay_out_in_fortran_order(result);
    } else {
        int order[MOST_AXES];
        for (int i = 0; i < model->rank; i++) {
            int axis = model->rank - 1 - i, place = i;
            ptrdiff_t step = magnitude(model->strides[axis]);
            for (; place > 0 && magnitude(model->strides[order[place - 1]]) > step; place--)
                order[place] = order[place - 1];
            order[place] = axis;
        }
        lay_out(result, order);
    }
}

void lay_out_reduction(value *result, const value *operand) {
    int order[MOST_AXES], kept[MOST_AXES] = {0}, count = 0;
    sort_axes(order, operand->rank, &operand, 1);
    unsigned dropped = result->how.keepdims ? 0 : result->how.axes;
    for (int i = 0; i < operand->rank; i++) {
        unsigned bit = 1U << order[i];
        if (!(dropped & bit)) kept[count++] = order[i] - __builtin_popcount(dropped & (bit - 1));
    }
    lay_out(result, kept);
}
