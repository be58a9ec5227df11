#include "support/naive.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct allocation {
    struct allocation *previous;
    double values[];
} allocation;

static allocation *latest;

void naive_free_all(void) {
    while (latest) {
        allocation *previous = latest->previous;
        free(latest);
        latest = previous;
    }
}

table naive_new(fc_dtype dtype, int rank, const ptrdiff_t *lengths) {
    table x = {.dtype = dtype, .rank = rank, .size = 1};
    for (int i = 0; i < rank; i++) x.size *= x.lengths[i] = lengths[i];
    allocation *memory = calloc(1, sizeof *memory + (size_t)x.size * sizeof(double));
    if (!memory) abort();
    memory->previous = latest;
    latest = memory;
    x.values = memory->values;
    return x;
}

static bool is_float(fc_dtype dtype) { return dtype == FC_FLOAT32 || dtype == FC_FLOAT64; }

static double wrapped(int64_t value, fc_dtype dtype) {
    if (dtype == FC_UINT8) return (uint8_t)value;
    return dtype == FC_INT16 ? (int16_t)value : (int32_t)value;
}

double naive_convert(double value, fc_dtype from, fc_dtype to) {
    if (to == FC_BOOL) return value != 0;
    if (is_float(to)) return to == FC_FLOAT32 ? (float)value : value;
    if (!is_float(from)) return wrapped((int64_t)value, to);
    double high = to == FC_UINT8 ? UINT8_MAX : to == FC_INT16 ? INT16_MAX : INT32_MAX;
    double low = to == FC_UINT8 ? 0 : -high - 1;
    return isnan(value) ? 0 : (double)(int64_t)fmin(fmax(value, low), high);
}

table naive_cast(table x, fc_dtype dtype) {
    table y = naive_new(dtype, x.rank, x.lengths);
    for (ptrdiff_t i = 0; i < x.size; i++) y.values[i] = naive_convert(x.values[i], x.dtype, dtype);
    return y;
}

/* Where element `index` of `whole` falls in `part`, which stretches to it. */
static ptrdiff_t index_in(const table *part, const table *whole, ptrdiff_t index) {
    if (part->size == whole->size) return index;
    ptrdiff_t found = 0;
    ptrdiff_t step = 1;
    for (int i = 1; i <= part->rank; i++) {
        ptrdiff_t length = whole->lengths[whole->rank - i];
        if (part->lengths[part->rank - i] != 1) found += index % length * step;
        step *= part->lengths[part->rank - i];
        index /= length;
    }
    return found;
}

table naive_stretch(table x, int rank, const ptrdiff_t *lengths) {
    table y = naive_new(x.dtype, rank, lengths);
    for (ptrdiff_t i = 0; i < y.size; i++) y.values[i] = x.values[index_in(&x, &y, i)];
    return y;
}

/* A float32 operation done in double and then rounded gives the same as one done in float. */
static double apply(fc_op op, fc_dtype dtype, double x, double y, double z) {
    switch (op) {
    case FC_ADD: return x + y;
    case FC_SUBTRACT: return x - y;
    case FC_MULTIPLY: return is_float(dtype) ? x * y : wrapped((int64_t)x * (int64_t)y, dtype);
    case FC_DIVIDE: return x / y;
    case FC_MINIMUM: return x < y || isnan(x) ? x : y;
    case FC_MAXIMUM: return x > y || isnan(x) ? x : y;
    case FC_NEGATIVE: return -x;
    case FC_ABSOLUTE: return fabs(x);
    case FC_SQRT: return sqrt(x);
    case FC_FLOOR: return floor(x);
    case FC_EQUAL: return x == y;
    case FC_NOT_EQUAL: return x != y;
    case FC_LESS: return x < y;
    case FC_LESS_EQUAL: return x <= y;
    case FC_GREATER: return x > y;
    case FC_GREATER_EQUAL: return x >= y;
    case FC_WHERE: return x != 0 ? y : z;
    default: abort();
    }
}

table naive_call(fc_op op, const table *operands, int count) {
    int rank = 0;
    for (int k = 0; k < count; k++) rank = operands[k].rank > rank ? operands[k].rank : rank;
    ptrdiff_t lengths[NAIVE_RANK] = {1, 1, 1, 1, 1};
    for (int k = 0; k < count; k++) {
        for (int i = 1; i <= operands[k].rank; i++) {
            ptrdiff_t length = operands[k].lengths[operands[k].rank - i];
            if (length != 1) lengths[rank - i] = length;
        }
    }
    fc_dtype dtype = operands[count - 1].dtype;
    table y = naive_new(op >= FC_EQUAL && op <= FC_GREATER_EQUAL ? FC_BOOL : dtype, rank, lengths);
    for (ptrdiff_t i = 0; i < y.size; i++) {
        double in[3] = {0};
        for (int k = 0; k < count; k++) in[k] = operands[k].values[index_in(&operands[k], &y, i)];
        y.values[i] = naive_convert(apply(op, dtype, in[0], in[1], in[2]), dtype, y.dtype);
    }
    return y;
}

table naive_reduce(fc_reduction reduction, table x, unsigned axes) {
    ptrdiff_t lengths[NAIVE_RANK];
    for (int i = 0; i < x.rank; i++) lengths[i] = (axes >> i) & 1 ? 1 : x.lengths[i];
    table y = naive_new(x.dtype, x.rank, lengths);
    table seen = naive_new(FC_INT32, x.rank, lengths);
    table positions = naive_new(FC_INT32, x.rank, lengths);
    for (ptrdiff_t i = 0; i < x.size; i++) {
        ptrdiff_t at = index_in(&y, &x, i);
        double value = x.values[i];
        double best = y.values[at];
        bool better = reduction == FC_MIN ? value < best : value > best;
        if (reduction == FC_SUM) {
            y.values[at] += value;
        } else if (seen.values[at] == 0 || better || (isnan(value) && !isnan(best))) {
            y.values[at] = value;
            positions.values[at] = seen.values[at];
        }
        seen.values[at]++;
    }
    return reduction == FC_ARGMAX ? positions : y;
}

typedef union element {
    unsigned char bytes[8];
    int16_t int16;
    int32_t int32;
    float float32;
    double float64;
} element;

static void copy_element(const fc_view *view, ptrdiff_t index, element *value, bool writing) {
    unsigned char *address = view->data;
    for (int i = view->shape.rank - 1; i >= 0; i--) {
        address += index % view->shape.lengths[i] * view->strides[i];
        index /= view->shape.lengths[i];
    }
    size_t size = fc_dtype_size(view->dtype);
    for (size_t i = 0; i < size; i++) {
        unsigned char *byte = &value->bytes[view->flags & FC_BYTE_SWAPPED ? size - 1 - i : i];
        *(writing ? address + i : byte) = *(writing ? byte : address + i);
    }
}

table naive_read(const fc_view *view) {
    table x = naive_new(view->dtype, view->shape.rank, view->shape.lengths);
    for (ptrdiff_t i = 0; i < x.size; i++) {
        element value = {0};
        copy_element(view, i, &value, false);
        x.values[i] = x.dtype == FC_FLOAT64   ? value.float64
                      : x.dtype == FC_FLOAT32 ? (double)value.float32
                      : x.dtype == FC_INT32   ? (double)value.int32
                      : x.dtype == FC_INT16   ? (double)value.int16
                                              : (double)value.bytes[0];
    }
    return x;
}

void naive_write(const fc_view *view, table x) {
    for (ptrdiff_t i = 0; i < x.size; i++) {
        element value = {.float64 = x.values[i]};
        if (x.dtype == FC_FLOAT32) value.float32 = (float)x.values[i];
        if (x.dtype == FC_INT32) value.int32 = (int32_t)x.values[i];
        if (x.dtype == FC_INT16) value.int16 = (int16_t)x.values[i];
        if (x.dtype <= FC_UINT8) value.bytes[0] = (unsigned char)x.values[i];
        copy_element(view, i, &value, true);
    }
}
