#include "core/shape.h"

#include <string.h>

#include "core/error.h"

/* The product of the lengths other than 0, so that the strides of an empty array fit too. */
static bool multiply_lengths(fc_shape shape, ptrdiff_t *product, bool *empty) {
    for (int axis = 0; axis < shape.rank; axis++) {
        ptrdiff_t length = shape.lengths[axis];
        if (length == 0)
            *empty = true;
        else if (length < 0 || __builtin_mul_overflow(*product, length, product))
            return false;
    }
    return true;
}

static bool has_lengths(fc_shape shape) {
    return shape.rank == 0 || (shape.rank > 0 && shape.lengths);
}

ptrdiff_t fc_shape_size(fc_shape shape) {
    ptrdiff_t product = 1;
    bool empty = false;
    if (!has_lengths(shape) || !multiply_lengths(shape, &product, &empty)) return -1;
    return empty ? 0 : product;
}

fc_status fc_check_rank(fc_shape shape, fc_error *error) {
    if (!has_lengths(shape))
        return fc_fail(error, FC_ERROR_VALUE, "a shape of rank %d has no lengths", shape.rank);
    if (shape.rank > FC_CONFIG_RANK)
        return fc_fail(error, FC_ERROR_LIMIT, "rank %d is past the limit of %d", shape.rank,
                       FC_CONFIG_RANK);
    return FC_OK;
}

static __attribute__((cold, noinline)) fc_status refuse_lengths(fc_shape shape, fc_error *error) {
    const char *text = FC_SHAPE_TEXT(shape);
    for (int axis = 0; axis < shape.rank; axis++)
        if (shape.lengths[axis] < 0)
            return fc_fail(error, FC_ERROR_VALUE, "shape %s has a negative length", text);
    return fc_fail(error, FC_ERROR_LIMIT, "shape %s is too large: its size overflows", text);
}

fc_status fc_check_shape(fc_shape shape, size_t item_size, ptrdiff_t *elements, fc_error *error) {
    fc_status status = fc_check_rank(shape, error);
    if (status) return status;
    ptrdiff_t product = 1, bytes;
    bool empty = false;
    if (!multiply_lengths(shape, &product, &empty) ||
        __builtin_mul_overflow(product, (ptrdiff_t)item_size, &bytes))
        return refuse_lengths(shape, error);
    if (elements) *elements = empty ? 0 : product;
    return FC_OK;
}

const char *fc_shape_text(fc_shape shape, char *buffer, size_t size) {
    static const char abridged[] = "...)";
    if (size == 0) return buffer;
    buffer[0] = '\0';
    fc_append(buffer, size, "(");
    for (int axis = 0; shape.lengths && axis < shape.rank && strlen(buffer) + 1 < size; axis++)
        fc_append(buffer, size, axis ? ",%td" : "%td", shape.lengths[axis]);
    fc_append(buffer, size, shape.rank == 1 ? ",)" : ")");
    if (size > sizeof abridged && !strchr(buffer, ')')) {
        /* Only whole lengths stay: part of one would read as another number. */
        char *cut = buffer + size - sizeof abridged;
        while (cut[-1] != ',' && cut[-1] != '(') cut--;
        memcpy(cut, abridged, sizeof abridged);
    }
    return buffer;
}

bool fc_find_mismatch(const fc_shape *shapes, size_t count, unsigned rules, fc_shape_fault *fault) {
    int rank = fc_largest_rank(shapes, count);
    for (int axis = 0; axis < rank; axis++) {
        ptrdiff_t agreed = 1;
        size_t first = 0;
        for (size_t i = 0; i < count; i++) {
            ptrdiff_t length = fc_padded_length(shapes[i], rank, axis, rules);
            if (length == 1 || length == agreed) continue;
            if (agreed != 1) {
                *fault = (fc_shape_fault){first, i, axis};
                return true;
            }
            agreed = length;
            first = i;
        }
    }
    return false;
}

bool fc_find_outer_product(const fc_shape *shapes, size_t count, unsigned rules,
                           fc_shape_fault *fault) {
    int rank = fc_largest_rank(shapes, count);
    for (int axis = 0; axis < rank; axis++) {
        size_t padded = count, stretched = count;
        bool spanned = false;
        for (size_t i = count; i-- > 0;) {
            bool full = shapes[i].rank == rank;
            bool spans = fc_padded_length(shapes[i], rank, axis, rules) != 1;
            if (full) stretched = i;
            if (spans) padded = i;
            spanned |= full && spans;
        }
        if (padded < count && !spanned) {
            *fault = (fc_shape_fault){padded, stretched, axis};
            return true;
        }
    }
    return false;
}

fc_status fc_combine_shapes(const char *function, const fc_shape *shapes, size_t count,
                            unsigned rules, ptrdiff_t *lengths, fc_shape *result, fc_error *error) {
    int rank = fc_largest_rank(shapes, count);
    for (int axis = 0; axis < rank; axis++) {
        ptrdiff_t agreed = 1;
        for (size_t i = 0; i < count; i++) {
            ptrdiff_t length = fc_padded_length(shapes[i], rank, axis, rules);
            if (length == 1 || length == agreed) continue;
            if (agreed != 1) return fc_refuse_shapes(function, shapes, count, rules, error);
            agreed = length;
        }
        lengths[axis] = agreed;
    }
    fc_shape_fault fault;
    if (rules & FC_STRICT && fc_find_outer_product(shapes, count, rules, &fault))
        return fc_refuse_shapes(function, shapes, count, rules, error);
    *result = (fc_shape){rank, lengths};
    return FC_OK;
}

fc_status fc_broadcast_shapes(const fc_shape *shapes, size_t count, unsigned rules,
                              ptrdiff_t *lengths, fc_shape *result, fc_error *error) {
    fc_status status = FC_OK;
    for (size_t i = 0; i < count && !status; i++)
        status = fc_check_shape(shapes[i], 1, NULL, error);
    /* Apart from `lengths`, which may back one of the shapes. */
    ptrdiff_t combined_lengths[FC_CONFIG_RANK];
    fc_shape combined = FC_SCALAR_SHAPE;
    if (!status)
        status = fc_combine_shapes(NULL, shapes, count, rules, combined_lengths, &combined, error);
    if (!status) status = fc_check_shape(combined, 1, NULL, error);
    if (status) return status;
    for (int axis = 0; axis < combined.rank; axis++) lengths[axis] = combined.lengths[axis];
    *result = (fc_shape){combined.rank, lengths};
    return FC_OK;
}

int fc_unstretchable_axis(fc_shape source, fc_shape target, unsigned rules) {
    int first = fc_first_axis(source, target.rank, rules);
    for (int axis = 0; axis < source.rank; axis++)
        if (source.lengths[axis] != 1 && source.lengths[axis] != target.lengths[first + axis])
            return first + axis;
    return -1;
}

fc_status fc_check_stretch(const char *verb, fc_shape source, fc_shape target, unsigned rules,
                           fc_error *error) {
    if (source.rank <= target.rank && fc_unstretchable_axis(source, target, rules) < 0)
        return FC_OK;
    return fc_refuse_stretch(verb, source, target, rules, error);
}
