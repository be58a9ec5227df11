/* Binary search in a sorted, contiguous table, in which NaN comes last. Several searches go in step
 * and without branches, so that their loads overlap. Values that ascend, as the points of a
 * resampling do, are first sought just beyond the last one. */
#include <math.h>

#include "kernels/strided.h"

enum { TABLE = 1, SOUGHT = 2, BATCH = 8, NEARBY = 32 };

/* Whether an element `t` of the table comes before the place where `v` belongs. A `v` that is NaN
 * is left to a search of its own. */
#define BEFORE_LEFT(t, v) ((v) > (t))
#define BEFORE_RIGHT(t, v) ((v) >= (t))

#define DEFINE_SEARCH(name, type, BEFORE)                                                          \
    /* Whether every place is from `first` to `last`. */                                           \
    static inline bool name##_are_within(const type *table, ptrdiff_t length, ptrdiff_t first,     \
                                         ptrdiff_t last, const type *sought) {                     \
        if (first < 1 || last >= length) return false;                                             \
        type below = table[first - 1], above = table[last];                                        \
        for (int i = BATCH; i-- > 0;)                                                              \
            if (!BEFORE(below, sought[i]) | BEFORE(above, sought[i])) return false;                \
        return true;                                                                               \
    }                                                                                              \
    static void name(const type *table, ptrdiff_t length, ptrdiff_t previous, const type *sought,  \
                     ptrdiff_t *found) {                                                           \
        const type *start = table;                                                                 \
        if (name##_are_within(table, length, previous, previous, sought)) {                        \
            for (int i = 0; i < BATCH; i++) found[i] = previous;                                   \
            return;                                                                                \
        }                                                                                          \
        if (length > 16 * NEARBY &&                                                                \
            name##_are_within(table, length, previous, previous + NEARBY, sought)) {               \
            start += previous;                                                                     \
            length = NEARBY;                                                                       \
        }                                                                                          \
        const type *low[BATCH];                                                                    \
        for (int i = 0; i < BATCH; i++) low[i] = start;                                            \
        for (ptrdiff_t left = length; left > 1; left -= left >> 1) {                               \
            ptrdiff_t half = left >> 1;                                                            \
            for (int i = 0; i < BATCH; i++)                                                        \
                low[i] += half & -(ptrdiff_t)BEFORE(low[i][half], sought[i]);                      \
        }                                                                                          \
        for (int i = 0; i < BATCH; i++) found[i] = low[i] - table + BEFORE(*low[i], sought[i]);    \
    }

#define DEFINE_SEARCHES(name, type)                                                                \
    DEFINE_SEARCH(name##_left, type, BEFORE_LEFT)                                                  \
    DEFINE_SEARCH(name##_right, type, BEFORE_RIGHT)                                                \
    static inline bool name##_ascend(const type *sought) {                                         \
        bool ascend = true;                                                                        \
        for (int i = 1; i < BATCH; i++) ascend &= sought[i - 1] <= sought[i];                      \
        return ascend;                                                                             \
    }                                                                                              \
    static ptrdiff_t name##_first_nan(const char *table, fc_indexed_axis axis) {                   \
        ptrdiff_t low = 0;                                                                         \
        for (ptrdiff_t high = axis.length; low < high;) {                                          \
            ptrdiff_t middle = low + (high - low) / 2;                                             \
            if (isnan((double)*(const type *)(table + middle * axis.stride)))                      \
                high = middle;                                                                     \
            else                                                                                   \
                low = middle + 1;                                                                  \
        }                                                                                          \
        return low;                                                                                \
    }                                                                                              \
    static void name(const fc_strided *self, const fc_strided_block *block, ptrdiff_t row) {       \
        const char *table = block->at[TABLE], *in = fc_row_start(block, SOUGHT, row);              \
        char *out = fc_row_start(block, 0, row);                                                   \
        const ptrdiff_t *steps = block->column_strides;                                            \
        bool right = self->as.search.right;                                                        \
        ptrdiff_t previous = 0;                                                                    \
        for (ptrdiff_t first = 0; first < block->columns; first += BATCH) {                        \
            ptrdiff_t count = block->columns - first < BATCH ? block->columns - first : BATCH;     \
            type sought[BATCH] = {0};                                                              \
            ptrdiff_t found[BATCH];                                                                \
            for (ptrdiff_t i = 0; i < count; i++)                                                  \
                sought[i] = *(const type *)(in + (first + i) * steps[SOUGHT]);                     \
            (right ? name##_right : name##_left)((const type *)table, self->axes[0].length,        \
                                                 previous, sought, found);                         \
            /* Unless these ascend, the next batch need not wait for their places. */              \
            previous = 0;                                                                          \
            if (name##_ascend(sought)) previous = found[BATCH - 1];                                \
            for (ptrdiff_t i = 0; i < count; i++) {                                                \
                if (isnan((double)sought[i]))                                                      \
                    found[i] =                                                                     \
                        right ? self->axes[0].length : name##_first_nan(table, self->axes[0]);     \
                *(int64_t *)(out + (first + i) * steps[0]) = found[i];                             \
            }                                                                                      \
        }                                                                                          \
    }

DEFINE_SEARCHES(search_uint8, uint8_t)
DEFINE_SEARCHES(search_int16, int16_t)
DEFINE_SEARCHES(search_uint16, uint16_t)
DEFINE_SEARCHES(search_int32, int32_t)
DEFINE_SEARCHES(search_uint32, uint32_t)
DEFINE_SEARCHES(search_int64, int64_t)
DEFINE_SEARCHES(search_uint64, uint64_t)
DEFINE_SEARCHES(search_float32, float)
DEFINE_SEARCHES(search_float64, double)

fc_status fc_search_kernel(const fc_strided *self, const fc_strided_block *block, fc_error *error) {
    (void)error;
    for (ptrdiff_t row = 0; row < block->rows; row++) {
        switch (self->dtype) {
        case FC_UINT8: search_uint8(self, block, row); break;
        case FC_INT16: search_int16(self, block, row); break;
        case FC_UINT16: search_uint16(self, block, row); break;
        case FC_INT32: search_int32(self, block, row); break;
        case FC_UINT32: search_uint32(self, block, row); break;
        case FC_INT64: search_int64(self, block, row); break;
        case FC_UINT64: search_uint64(self, block, row); break;
        case FC_FLOAT32: search_float32(self, block, row); break;
        default: search_float64(self, block, row);
        }
    }
    return FC_OK;
}
