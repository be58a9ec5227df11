/* Kernels that build a result from elements that come in order: scans, selections and scatters.
 * Sums and products of the common dtypes have loops of their own. Any other operation calls its
 * element-wise kernel. */
#include <string.h>

#include "core/dtype.h"
#include "kernels/strided.h"

#define ELEMENT(type, start, i, step) (*(type *)((start) + (i) * (step)))

static fc_status combine(const fc_strided *self, ptrdiff_t count, void *to, const void *earlier,
                         const void *x, fc_error *error) {
    if (self->as.sweep.kernel(count, to, (const void *[]){earlier, x}, 0)) return FC_OK;
    return fc_fail(error, FC_ERROR_VALUE, "an integer cannot be raised to a negative power");
}

/* ---- Scans ---- */

/* A row in which every element has one before it on the axis, `back` bytes earlier. */
typedef struct scan_row {
    char *to;
    const char *from;
    ptrdiff_t count, to_step, from_step, back;
} scan_row;

#define DEFINE_SCAN(name, type, COMBINED)                                                          \
    static void name(scan_row r) {                                                                 \
        type a = ELEMENT(type, r.to, -1, r.back);                                                  \
        for (ptrdiff_t i = 0; i < r.count; i++) {                                                  \
            if (r.to_step != r.back) a = ELEMENT(type, r.to - r.back, i, r.to_step);               \
            type b = ELEMENT(const type, r.from, i, r.from_step);                                  \
            ELEMENT(type, r.to, i, r.to_step) = a = (COMBINED);                                    \
        }                                                                                          \
    }

/* A NaN so far stays, and one that comes is taken. */
#define DEFINE_SCANS(suffix, type, arithmetic, IS_NAN)                                             \
    DEFINE_SCAN(sum_##suffix, arithmetic, a + b)                                                   \
    DEFINE_SCAN(product_##suffix, arithmetic, a *b)                                                \
    DEFINE_SCAN(least_##suffix, type, a < b || IS_NAN(a) ? a : b)                                  \
    DEFINE_SCAN(greatest_##suffix, type, a > b || IS_NAN(a) ? a : b)                               \
    static scan_loop *const scans_##suffix[] = {sum_##suffix, product_##suffix, least_##suffix,    \
                                                greatest_##suffix};
#define NEVER(a) false

typedef void scan_loop(scan_row r);
DEFINE_SCANS(int64, int64_t, uint64_t, NEVER)
DEFINE_SCANS(float32, float, float, __builtin_isnan)
DEFINE_SCANS(float64, double, double, __builtin_isnan)

static scan_loop *scan_loop_for(fc_op op, fc_dtype dtype) {
    int which = op == FC_ADD ? 0 : op == FC_MULTIPLY ? 1 : op == FC_MINIMUM ? 2 : 3;
    if (which == 3 && op != FC_MAXIMUM) return NULL;
    if (dtype == FC_INT64 || (dtype == FC_UINT64 && which < 2)) return scans_int64[which];
    return dtype == FC_FLOAT32   ? scans_float32[which]
           : dtype == FC_FLOAT64 ? scans_float64[which]
                                 : NULL;
}

static fc_status scan_rest(const fc_strided *self, scan_row r, bool along, fc_error *error) {
    ptrdiff_t size = (ptrdiff_t)fc_item_size(self->dtype);
    if (!along && r.to_step == size && r.from_step == size)
        return combine(self, r.count, r.to, r.to - r.back, r.from, error);
    scan_loop *loop = scan_loop_for(self->as.sweep.op, self->dtype);
    if (loop) loop(r);
    fc_status status = FC_OK;
    for (ptrdiff_t i = 0; !loop && i < r.count && !status; i++) {
        char *to = r.to + i * r.to_step;
        status = combine(self, 1, to, to - r.back, r.from + i * r.from_step, error);
    }
    return status;
}

fc_status fc_scan_kernel(const fc_strided *self, const fc_strided_block *block, fc_error *error) {
    const ptrdiff_t *steps = block->column_strides;
    bool along = steps[FC_SWEEP_POSITION] != 0;
    fc_status status = FC_OK;
    for (ptrdiff_t row = 0; row < block->rows && !status; row++) {
        scan_row r = {fc_row_start(block, FC_SWEEP_RESULT, row),
                      fc_row_start(block, FC_SWEEP_OPERANDS, row),
                      block->columns,
                      steps[FC_SWEEP_RESULT],
                      steps[FC_SWEEP_OPERANDS],
                      self->axes[0].stride};
        bool starts = fc_as_position(fc_row_start(block, FC_SWEEP_POSITION, row)) == 0;
        ptrdiff_t firsts = !starts ? 0 : along ? 1 : r.count;
        FC_FOR_ITEM_SIZE(fc_item_size(self->dtype),
                         for (ptrdiff_t i = 0; i < firsts; i++)
                             memcpy(r.to + i * r.to_step, r.from + i * r.from_step, size));
        if (firsts == r.count) continue;
        r.to += firsts * r.to_step;
        r.from += firsts * r.from_step;
        r.count -= firsts;
        status = scan_rest(self, r, along, error);
    }
    return status;
}

/* ---- Results whose length was counted when the tree was built ---- */

static fc_status refuse_stale(const fc_strided *self, fc_error *error) {
    return fc_fail(error, FC_ERROR_VALUE,
                   "%s: the values that gave this result its length of %td have changed, so build "
                   "the tree again",
                   self->name, self->axes[0].length);
}

/* The state of a sweep in C order, which is 0 at its first element. */
static ptrdiff_t *state_of(const fc_strided_block *block) {
    ptrdiff_t *state = (ptrdiff_t *)block->at[FC_SWEEP_STATE];
    if (fc_as_position(block->at[FC_SWEEP_POSITION]) == 0) *state = 0;
    return state;
}

static fc_status check_length(const fc_strided *self, const fc_strided_block *block,
                              ptrdiff_t length, fc_error *error) {
    ptrdiff_t end = fc_as_position(fc_row_start(block, FC_SWEEP_POSITION, block->rows - 1)) +
                    (block->columns - 1) * block->column_strides[FC_SWEEP_POSITION] + 1;
    bool is_stale =
        self->as.sweep.counted && end == self->as.sweep.elements && length != self->axes[0].length;
    return is_stale ? refuse_stale(self, error) : FC_OK;
}

/* ---- Selections ---- */

/* Every element is stored, and the place moves on only past those that are chosen. */
static inline __attribute__((always_inline)) ptrdiff_t select_row(const fc_strided_block *block,
                                                                  ptrdiff_t row, ptrdiff_t taken,
                                                                  ptrdiff_t room, size_t size) {
    enum { VALUES = FC_SWEEP_OPERANDS, MASK };
    char *to = block->at[FC_SWEEP_RESULT];
    const char *values = fc_row_start(block, VALUES, row), *mask = fc_row_start(block, MASK, row);
    ptrdiff_t value_step = block->column_strides[VALUES], mask_step = block->column_strides[MASK];
    for (ptrdiff_t i = 0, count = block->columns; i < count; i++) {
        if (taken < room) memcpy(to + (size_t)taken * size, values + i * value_step, size);
        taken += mask[i * mask_step] != 0;
    }
    return taken;
}

fc_status fc_select_kernel(const fc_strided *self, const fc_strided_block *block, fc_error *error) {
    ptrdiff_t *taken = state_of(block);
    for (ptrdiff_t row = 0; row < block->rows; row++) {
        FC_FOR_ITEM_SIZE(fc_item_size(self->dtype),
                         *taken = select_row(block, row, *taken, self->axes[0].length, size));
    }
    return check_length(self, block, *taken, error);
}

/* ---- Scatters ---- */

enum { INDICES = FC_SWEEP_OPERANDS, VALUES };

/* Stops at an index that is out of range, and returns how many it has done. */
#define DEFINE_SCATTER(name, ITEM_SIZE, STATEMENT)                                                 \
    static ptrdiff_t name(const fc_strided *self, const fc_strided_block *block, ptrdiff_t row,    \
                          ptrdiff_t *greatest) {                                                   \
        char *result = block->at[FC_SWEEP_RESULT];                                                 \
        const char *indices = fc_row_start(block, INDICES, row);                                   \
        const char *values = fc_row_start(block, VALUES, row);                                     \
        ptrdiff_t index_step = block->column_strides[INDICES];                                     \
        ptrdiff_t value_step = block->column_strides[VALUES];                                      \
        ptrdiff_t length = self->axes[0].length, stride = ITEM_SIZE;                               \
        ptrdiff_t i = 0, count = block->columns, end = *greatest;                                  \
        for (; i < count; i++) {                                                                   \
            int64_t index = ELEMENT(const int64_t, indices, i, index_step);                        \
            if ((uint64_t)index >= (uint64_t)length) break;                                        \
            if (index >= end) end = (ptrdiff_t)index + 1;                                          \
            char *to = result + index * stride;                                                    \
            const char *from = values + i * value_step;                                            \
            STATEMENT;                                                                             \
        }                                                                                          \
        *greatest = end;                                                                           \
        return i;                                                                                  \
    }

DEFINE_SCATTER(add_int64, 8, *(uint64_t *)to += *(const uint64_t *)from)
DEFINE_SCATTER(add_float32, 4, *(float *)to += *(const float *)from)
DEFINE_SCATTER(add_float64, 8, *(double *)to += *(const double *)from)
DEFINE_SCATTER(overwrite, self->axes[0].stride,
               FC_FOR_ITEM_SIZE(self->axes[0].stride, memcpy(to, from, size)))
DEFINE_SCATTER(apply_kernel, self->axes[0].stride, if (combine(self, 1, to, to, from, NULL)) break)

static ptrdiff_t scatter_row(const fc_strided *self, const fc_strided_block *block, ptrdiff_t row,
                             ptrdiff_t *end) {
    fc_dtype summed = self->as.sweep.op == FC_ADD ? self->dtype : FC_NO_DTYPE;
    if (self->as.sweep.op == FC_POSITIVE) return overwrite(self, block, row, end);
    if (summed == FC_INT64 || summed == FC_UINT64) return add_int64(self, block, row, end);
    if (summed == FC_FLOAT32) return add_float32(self, block, row, end);
    return (summed == FC_FLOAT64 ? add_float64 : apply_kernel)(self, block, row, end);
}

fc_status fc_scatter_kernel(const fc_strided *self, const fc_strided_block *block,
                            fc_error *error) {
    ptrdiff_t *end = state_of(block);
    for (ptrdiff_t row = 0; row < block->rows; row++) {
        ptrdiff_t done = scatter_row(self, block, row, end);
        if (done == block->columns) continue;
        int64_t index = ELEMENT(const int64_t, fc_row_start(block, INDICES, row), done,
                                block->column_strides[INDICES]);
        if (index >= self->axes[0].length) return refuse_stale(self, error);
        return fc_fail(error, FC_ERROR_VALUE,
                       index < 0 ? "%s: the values must not be negative"
                                 : "%s: an integer cannot be raised to a negative power",
                       self->name);
    }
    return check_length(self, block, *end, error);
}
