/* Reading a table at indices. Along a row, an index is constant, or is a position that moves by a
 * step, or comes from an array. `roll(x, 2)` of 7 elements reads positions -2 to 4 with
 * FC_EDGE_WRAP, which is two stretches and so two copies: x[5:7], then x[0:5]. */
#include "kernels/take.h"

#include <string.h>

#include "core/dtype.h"

enum { TABLE = 1, INDICES = 2 };

/* The positions from `low` to `high` - 1, over which the index moves in one `direction`. */
typedef struct stretch {
    ptrdiff_t index, direction, low, high;
} stretch;

/* The stretch that holds `at`. Its index is negative if there is none. */
static stretch stretch_outside(ptrdiff_t at, ptrdiff_t length, fc_edge edge) {
    if (edge == FC_EDGE_RAISE) return (stretch){at < 0 ? at + length : -1, 1, -length, 0};
    if (edge == FC_EDGE_ZERO)
        return at < 0 ? (stretch){-1, 0, PTRDIFF_MIN / 2, 0}
                      : (stretch){-1, 0, length, PTRDIFF_MAX / 2};
    if (edge == FC_EDGE_CLIP || length == 1)
        return at < 0 ? (stretch){0, 0, PTRDIFF_MIN / 2, 0}
                      : (stretch){length - 1, 0, length, PTRDIFF_MAX / 2};
    ptrdiff_t period = edge == FC_EDGE_REFLECT ? length - 1 : length;
    ptrdiff_t turn = at / period, within = at % period;
    if (within < 0) {
        within += period;
        turn--;
    }
    /* Only an index from an array can be near the limits, and its stretch is not used. */
    ptrdiff_t low = (ptrdiff_t)((size_t)at - (size_t)within);
    ptrdiff_t high = (ptrdiff_t)((size_t)low + (size_t)period);
    if (edge == FC_EDGE_WRAP || turn % 2 == 0) return (stretch){within, 1, low, high};
    return (stretch){length - 1 - within, -1, low, high};
}

/* Negative indices may be mixed with others at random, so they take no branch. */
static inline ptrdiff_t resolved(ptrdiff_t at, ptrdiff_t length, fc_edge edge) {
    ptrdiff_t index = at + (-(ptrdiff_t)(at < 0) & (edge <= FC_EDGE_WRAP ? length : 0));
    return __builtin_expect((size_t)index < (size_t)length, 1)
               ? index
               : stretch_outside(at, length, edge).index;
}

static inline ptrdiff_t index_at(fc_dtype dtype, const char *place, ptrdiff_t bytes) {
    switch (dtype) {
    case FC_NO_DTYPE: return fc_as_position(place) + bytes;
    case FC_UINT8: return *(const uint8_t *)(place + bytes);
    case FC_UINT16: return *(const uint16_t *)(place + bytes);
    case FC_INT32: return *(const int32_t *)(place + bytes);
    default: break;
    }
    int64_t index = *(const int64_t *)(place + bytes);
    return index > PTRDIFF_MAX ? PTRDIFF_MAX : index < PTRDIFF_MIN ? PTRDIFF_MIN : (ptrdiff_t)index;
}

static fc_status refuse(const fc_indexed_axis *axis, ptrdiff_t index, fc_error *error) {
    return fc_fail(error, FC_ERROR_INDEX, "index %td is out of bounds for axis %d with size %td",
                   index, axis->number, axis->length);
}

/* What is left to do along one row. */
typedef struct row {
    char *to;
    uintptr_t from;
    ptrdiff_t count, to_step, from_step;
} row;

static void copy_run(row r, size_t item_size) {
    if (r.to_step == (ptrdiff_t)item_size && r.from_step == r.to_step) {
        memcpy(r.to, (const void *)r.from, (size_t)r.count * item_size);
        return;
    }
    FC_FOR_ITEM_SIZE(
        item_size, for (ptrdiff_t i = 0; i < r.count; i++)
                       memcpy(r.to + i * r.to_step, (const char *)r.from + i * r.from_step, size));
}

static void clear_run(row r, size_t item_size) {
    static const char zero[FC_LARGEST_ITEM];
    copy_run((row){r.to, (uintptr_t)zero, r.count, r.to_step, 0}, item_size);
}

static stretch stretch_at(ptrdiff_t at, ptrdiff_t length, fc_edge edge) {
    return (size_t)at < (size_t)length ? (stretch){at, 1, 0, length}
                                       : stretch_outside(at, length, edge);
}

/* How many of `most` positions, `step` apart from `at`, lie within the stretch. */
static ptrdiff_t count_within(stretch s, ptrdiff_t at, ptrdiff_t step, ptrdiff_t most) {
    ptrdiff_t room = step > 0 ? s.high - 1 - at : at - s.low;
    ptrdiff_t count = (step == 1 ? room : room / (step > 0 ? step : -step)) + 1;
    return count < most ? count : most;
}

static fc_status take_stretches(const fc_strided *self, const fc_indexed_axis *axis, row r,
                                ptrdiff_t at, ptrdiff_t step, fc_error *error) {
    while (r.count) {
        stretch s = stretch_at(at, axis->length, self->as.take.edge);
        if (s.index < 0 && self->as.take.edge != FC_EDGE_ZERO) return refuse(axis, at, error);
        ptrdiff_t count = count_within(s, at, step, r.count);
        row part = {r.to, r.from + (uintptr_t)(s.index * axis->stride), count, r.to_step,
                    r.from_step + s.direction * step * axis->stride};
        (s.index < 0 ? clear_run : copy_run)(part, fc_item_size(self->dtype));
        r.to += count * r.to_step;
        r.from += (uintptr_t)(count * r.from_step);
        r.count -= count;
        at += count * step;
    }
    return FC_OK;
}

/* The commonest case has no step to multiply by. It goes on until an index is unusual, and returns
 * how far it came. */
#define DEFINE_DENSE_TAKE(name, type)                                                              \
    static ptrdiff_t name(row r, const char *indices, size_t length) {                             \
        const type *listed = (const type *)indices;                                                \
        ptrdiff_t i = 0;                                                                           \
        FC_FOR_ITEM_SIZE(                                                                          \
            r.to_step, _Pragma("GCC unroll 4") for (; i < r.count; i++) {                          \
                uint64_t index = (uint64_t)listed[i];                                              \
                if (index >= length) break;                                                        \
                memcpy(r.to + (size_t)i * size, (const char *)r.from + index * size, size);        \
            });                                                                                    \
        return i;                                                                                  \
    }

DEFINE_DENSE_TAKE(take_by_uint8, uint8_t)
DEFINE_DENSE_TAKE(take_by_uint16, uint16_t)
DEFINE_DENSE_TAKE(take_by_int32, int32_t)
DEFINE_DENSE_TAKE(take_by_int64, int64_t)

static inline __attribute__((always_inline)) fc_status
take_listed(fc_indexed_axis axis, fc_edge edge, row r, const char *indices, ptrdiff_t step,
            size_t size, fc_error *error) {
    fc_dtype dtype = axis.index_dtype;
    ptrdiff_t i = 0;
    if (step == (ptrdiff_t)fc_item_size(dtype) && r.to_step == (ptrdiff_t)size &&
        axis.stride == r.to_step && !r.from_step)
        i = (dtype == FC_UINT8    ? take_by_uint8
             : dtype == FC_UINT16 ? take_by_uint16
             : dtype == FC_INT32  ? take_by_int32
                                  : take_by_int64)(r, indices, (size_t)axis.length);
    for (; i < r.count; i++) {
        ptrdiff_t given = index_at(dtype, indices, i * step);
        ptrdiff_t index = resolved(given, axis.length, edge);
        if (index < 0)
            return refuse(&(fc_indexed_axis){axis.length, 0, axis.number, dtype}, given, error);
        memcpy(r.to + i * r.to_step, (const char *)r.from + i * r.from_step + index * axis.stride,
               size);
    }
    return FC_OK;
}

/* For several indices that vary along the row. Those that do not are in `r.from` already. */
static fc_status take_each(const fc_strided *self, const fc_strided_block *block, ptrdiff_t number,
                           row r, fc_error *error) {
    enum { BATCH = 64 };
    uintptr_t sources[BATCH];
    for (ptrdiff_t first = 0; first < r.count; first += BATCH) {
        ptrdiff_t count = r.count - first < BATCH ? r.count - first : BATCH;
        for (ptrdiff_t i = 0; i < count; i++)
            sources[i] = r.from + (uintptr_t)((first + i) * r.from_step);
        for (int k = 0; k < self->axis_count; k++) {
            const fc_indexed_axis axis = self->axes[k];
            const char *indices = fc_row_start(block, INDICES + k, number);
            ptrdiff_t step = block->column_strides[INDICES + k];
            for (ptrdiff_t i = 0; step && i < count; i++) {
                ptrdiff_t given = index_at(axis.index_dtype, indices, (first + i) * step);
                ptrdiff_t index = resolved(given, axis.length, self->as.take.edge);
                if (index < 0) return refuse(&self->axes[k], given, error);
                sources[i] += (uintptr_t)(index * axis.stride);
            }
        }
        char *to = r.to + first * r.to_step;
        if (self->as.take.gives_position) {
            for (ptrdiff_t i = 0; i < count; i++)
                *(int64_t *)(to + i * r.to_step) = (ptrdiff_t)sources[i];
            continue;
        }
        FC_FOR_ITEM_SIZE(fc_item_size(self->dtype),
                         for (ptrdiff_t i = 0; i < count; i++)
                             memcpy(to + i * r.to_step, (void *)sources[i], size));
    }
    return FC_OK;
}

static fc_status take_row(const fc_strided *self, const fc_strided_block *block, ptrdiff_t number,
                          fc_error *error) {
    const ptrdiff_t *steps = block->column_strides;
    row r = {fc_row_start(block, 0, number), (uintptr_t)fc_row_start(block, TABLE, number),
             block->columns, steps[0], steps[TABLE]};
    int varying = 0, last = 0;
    for (int k = 0; k < self->axis_count; k++) {
        const fc_indexed_axis *axis = &self->axes[k];
        if (steps[INDICES + k]) {
            varying++;
            last = k;
            continue;
        }
        ptrdiff_t given = index_at(axis->index_dtype, fc_row_start(block, INDICES + k, number), 0);
        ptrdiff_t index = resolved(given, axis->length, self->as.take.edge);
        if (index < 0 && self->as.take.edge == FC_EDGE_ZERO) {
            clear_run(r, fc_item_size(self->dtype));
            return FC_OK;
        }
        if (index < 0) return refuse(axis, given, error);
        r.from += (uintptr_t)(index * axis->stride);
    }
    if (varying > 1 || self->as.take.gives_position)
        return take_each(self, block, number, r, error);
    if (!varying) {
        copy_run(r, fc_item_size(self->dtype));
        return FC_OK;
    }
    const fc_indexed_axis *axis = &self->axes[last];
    const char *indices = fc_row_start(block, INDICES + last, number);
    ptrdiff_t step = steps[INDICES + last];
    if (axis->index_dtype == FC_NO_DTYPE)
        return take_stretches(self, axis, r, fc_as_position(indices), step, error);
    FC_FOR_ITEM_SIZE(fc_item_size(self->dtype),
                     return take_listed(*axis, self->as.take.edge, r, indices, step, size, error));
}

fc_status fc_take_kernel(const fc_strided *self, const fc_strided_block *block, fc_error *error) {
    fc_status status = FC_OK;
    for (ptrdiff_t number = 0; number < block->rows && !status; number++)
        status = take_row(self, block, number, error);
    return status;
}

/* ---- For compiled loops, which read the table themselves ---- */

fc_even_part fc_take_evenly(const fc_strided *self, const fc_strided_block *block) {
    fc_even_part part = {block->rows, block->columns, NULL, block->row_strides[TABLE],
                         block->column_strides[TABLE]};
    uintptr_t from = (uintptr_t)block->at[TABLE];
    bool reads = true;
    for (int k = 0; k < self->axis_count; k++) {
        const fc_indexed_axis *axis = &self->axes[k];
        ptrdiff_t down = block->row_strides[INDICES + k],
                  along = block->column_strides[INDICES + k];
        ptrdiff_t at = index_at(axis->index_dtype, block->at[INDICES + k], 0);
        stretch s = stretch_at(at, axis->length, self->as.take.edge);
        if (s.index < 0 && self->as.take.edge != FC_EDGE_ZERO)
            return (fc_even_part){.rows = 1, .columns = 1};
        reads &= s.index >= 0;
        from += (uintptr_t)(s.index * axis->stride);
        if (along) {
            part.columns = count_within(s, at, along, part.columns);
            part.column_stride += s.direction * along * axis->stride;
        }
        if (down && (along || axis->index_dtype)) {
            part.rows = 1;
        } else if (down) {
            part.rows = count_within(s, at, down, part.rows);
            part.row_stride += s.direction * down * axis->stride;
        }
    }
    if (reads) part.from = (char *)from;
    return part;
}

static inline __attribute__((always_inline)) fc_status resolve_rows(const fc_strided *self,
                                                                    const fc_strided_block *block,
                                                                    fc_dtype dtype, size_t size,
                                                                    fc_error *error) {
    const ptrdiff_t length = self->axes->length, count = block->columns;
    const fc_edge edge = self->as.take.edge;
    for (ptrdiff_t number = 0; number < block->rows; number++) {
        const char *indices = fc_row_start(block, INDICES, number);
        char *to = fc_row_start(block, 0, number);
        for (ptrdiff_t i = 0; i < count; i++) {
            ptrdiff_t given = index_at(dtype, indices, i * (ptrdiff_t)size);
            int64_t index = resolved(given, length, edge);
            if (index < 0) return refuse(self->axes, given, error);
            memcpy(to + (size_t)i * size, &index, size);
        }
    }
    return FC_OK;
}

fc_status fc_resolve_indices(const fc_strided *self, const fc_strided_block *block,
                             fc_error *error) {
    switch (self->axes->index_dtype) {
    case FC_UINT8: return resolve_rows(self, block, FC_UINT8, 1, error);
    case FC_UINT16: return resolve_rows(self, block, FC_UINT16, 2, error);
    case FC_INT32: return resolve_rows(self, block, FC_INT32, 4, error);
    default: return resolve_rows(self, block, FC_INT64, 8, error);
    }
}
