/* Scatters: each value goes into the result at its index. `axes[0]` is the indexed axis, and has
 * the number -1 if the indices are bins. The place of the result moves along any other axes. */
#include <string.h>

#include "core/dtype.h"
#include "kernels/strided.h"

enum { VALUES = FC_SWEEP_OPERANDS, INDICES };

static fc_scatter_row row_of(const fc_strided *self, const fc_strided_block *block, ptrdiff_t row) {
    const fc_indexed_axis *axis = self->axes;
    return (fc_scatter_row){.to = fc_row_start(block, FC_SWEEP_RESULT, row),
                            .indices = fc_row_start(block, INDICES, row),
                            .from = fc_row_start(block, VALUES, row),
                            .count = block->columns,
                            .to_step = block->column_strides[FC_SWEEP_RESULT],
                            .index_step = block->column_strides[INDICES],
                            .from_step = block->column_strides[VALUES],
                            .stride = axis->stride,
                            .lane_stride = self->as.sweep.lanes > 1 ? self->as.sweep.bytes : 0,
                            .length = (uint64_t)axis->length,
                            .wrap = axis->number < 0 ? 0 : (uint64_t)axis->length};
}

static fc_status refuse_index(const fc_strided *self, const fc_scatter_row *r, ptrdiff_t i,
                              fc_error *error) {
    const fc_indexed_axis *axis = self->axes;
    ptrdiff_t index = (ptrdiff_t) * (const int64_t *)(r->indices + i * r->index_step);
    if (axis->number >= 0)
        return fc_fail(error, FC_ERROR_INDEX,
                       "index %td is out of bounds for axis %d with size %td", index, axis->number,
                       axis->length);
    if (index < 0)
        return fc_fail(error, FC_ERROR_VALUE, "%s: the values must not be negative", self->name);
    return fc_fail(error, FC_ERROR_VALUE,
                   "%s: the values have changed since its length was fixed, and %td is not below "
                   "%td: give a larger minlength, or build the tree again",
                   self->name, index, axis->length);
}

static fc_status scatter_by_kernel(const fc_strided *self, const fc_scatter_row *r,
                                   fc_error *error) {
    ptrdiff_t size = (ptrdiff_t)fc_item_size(self->dtype);
    ptrdiff_t run = r->to_step == size && r->from_step == size ? r->count : 1;
    fc_status status = FC_OK;
    for (ptrdiff_t i = 0; i < r->count && !status; i += run) {
        uint64_t index = fc_scatter_index(r, i);
        if (index >= r->length) return refuse_index(self, r, i, error);
        char *to = r->to + i * r->to_step + (ptrdiff_t)index * r->stride;
        status = fc_sweep_combine(self, run, to, to, r->from + i * r->from_step, error);
    }
    return status;
}

/* A length that was counted is still right once some index has reached the last bin. */
static void look_for_last_bin(const fc_scatter_row *r, atomic_ptrdiff_t *state) {
    if (atomic_load_explicit(state, memory_order_relaxed)) return;
    for (ptrdiff_t i = r->count; i-- > 0;) {
        if (*(const uint64_t *)(r->indices + i * r->index_step) != r->length - 1) continue;
        atomic_store_explicit(state, (ptrdiff_t)r->length, memory_order_relaxed);
        return;
    }
}

fc_status fc_scatter_kernel(const fc_strided *self, const fc_strided_block *block,
                            fc_error *error) {
    enum { SHORT_ROW = 8 };
    /* Such columns have no place in common, so each place still gets its values in order. */
    fc_strided_block b = *block;
    if (b.columns < SHORT_ROW && b.rows > b.columns && b.column_strides[FC_SWEEP_RESULT])
        b = (fc_strided_block){b.columns, b.rows, b.at, b.column_strides, b.row_strides};
    const fc_running_loops *loops = self->as.sweep.loops;
    for (ptrdiff_t row = 0; row < b.rows; row++) {
        fc_scatter_row r = row_of(self, &b, row);
        if (self->as.sweep.counted) look_for_last_bin(&r, fc_sweep_state(block));
        ptrdiff_t done = loops ? loops->scatter(&r) : r.count;
        if (done < r.count) return refuse_index(self, &r, done, error);
        fc_status status = loops ? FC_OK : scatter_by_kernel(self, &r, error);
        if (status) return status;
    }
    return FC_OK;
}

/* Its one operand is the indices. */
fc_status fc_check_indices_kernel(const fc_strided *self, const fc_strided_block *block,
                                  fc_error *error) {
    uint64_t length = (uint64_t)self->axes[0].length;
    for (ptrdiff_t row = 0; row < block->rows; row++) {
        fc_scatter_row r = {.indices = fc_row_start(block, FC_SWEEP_OPERANDS, row),
                            .index_step = block->column_strides[FC_SWEEP_OPERANDS],
                            .length = length,
                            .wrap = self->axes[0].number < 0 ? 0 : length};
        for (ptrdiff_t i = 0; i < block->columns; i++)
            if (fc_scatter_index(&r, i) >= length) return refuse_index(self, &r, i, error);
    }
    return FC_OK;
}

/* ---- In chunks, each with a result of its own ---- */

bool fc_can_scatter_in_chunks(fc_op op) {
    return op == FC_ADD || op == FC_MINIMUM || op == FC_MAXIMUM || op == FC_FMIN || op == FC_FMAX ||
           op == FC_BITWISE_AND || op == FC_BITWISE_OR || op == FC_LOGICAL_AND ||
           op == FC_LOGICAL_OR;
}

/* A sum starts at -0.0, which changes nothing that it is added to. The other functions do not mind
 * meeting a value twice, so they start at the result so far. */
void fc_start_scatter_chunk(const fc_strided *self, char *chunk, const char *result) {
    size_t bytes = (size_t)self->as.sweep.bytes, all = bytes * (size_t)self->as.sweep.lanes;
    if (self->as.sweep.op != FC_ADD) {
        for (size_t at = 0; at < all; at += bytes) memcpy(chunk + at, result, bytes);
    } else if (self->dtype < FC_FLOAT16) {
        memset(chunk, 0, all);
    } else if (fc_part_size(self->dtype) == sizeof(float)) {
        for (size_t i = 0; i < all / sizeof(float); i++) ((float *)chunk)[i] = -0.0F;
    } else {
        for (size_t i = 0; i < all / sizeof(double); i++) ((double *)chunk)[i] = -0.0;
    }
}

void fc_merge_scatter_chunk(const fc_strided *self, char *result, const char *chunk) {
    ptrdiff_t bytes = self->as.sweep.bytes, count = bytes / (ptrdiff_t)fc_item_size(self->dtype);
    for (ptrdiff_t lane = 0; lane < self->as.sweep.lanes; lane++)
        fc_sweep_combine(self, count, result, result, chunk + lane * bytes, NULL);
}
