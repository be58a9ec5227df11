/* Binary search in a sorted, contiguous table, in which NaN comes last. Several searches go in step
 * and without branches, so that their loads overlap. */
#include <math.h>

#include "kernels/strided.h"

enum { TABLE = 1, SOUGHT = 2, BATCH = 8 };

/* Whether an element `t` of the table comes before the place where `v` belongs. A `v` that is NaN
 * is left to a search of its own. */
#define BEFORE_LEFT(t, v) ((v) > (t))
#define BEFORE_RIGHT(t, v) ((v) >= (t))

#define DEFINE_SEARCH(name, type, BEFORE)                                                          \
    static void name(const char *table, fc_indexed_axis axis, const type *sought,                  \
                     ptrdiff_t *found) {                                                           \
        const char *low[BATCH];                                                                    \
        for (int i = 0; i < BATCH; i++) low[i] = table;                                            \
        for (ptrdiff_t left = axis.length; left > 1; left -= left >> 1) {                          \
            ptrdiff_t half = (left >> 1) * (ptrdiff_t)sizeof(type);                                \
            for (int i = 0; i < BATCH; i++)                                                        \
                low[i] += half & -(ptrdiff_t)BEFORE(*(const type *)(low[i] + half), sought[i]);    \
        }                                                                                          \
        for (int i = 0; i < BATCH; i++)                                                            \
            found[i] = (low[i] - table) / (ptrdiff_t)sizeof(type) +                                \
                       BEFORE(*(const type *)low[i], sought[i]);                                   \
    }

#define DEFINE_SEARCHES(name, type)                                                                \
    DEFINE_SEARCH(name##_left, type, BEFORE_LEFT)                                                  \
    DEFINE_SEARCH(name##_right, type, BEFORE_RIGHT)                                                \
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
        for (ptrdiff_t first = 0; first < block->columns; first += BATCH) {                        \
            ptrdiff_t count = block->columns - first < BATCH ? block->columns - first : BATCH;     \
            type sought[BATCH] = {0};                                                              \
            ptrdiff_t found[BATCH];                                                                \
            for (ptrdiff_t i = 0; i < count; i++)                                                  \
                sought[i] = *(const type *)(in + (first + i) * steps[SOUGHT]);                     \
            (right ? name##_right : name##_left)(table, self->axes[0], sought, found);             \
            for (ptrdiff_t i = 0; i < count; i++) {                                                \
                if (isnan((double)sought[i]))                                                      \
                    found[i] =                                                                     \
                        right ? self->axes[0].length : name##_first_nan(table, self->axes[0]);     \
                *(int64_t *)(out + (first + i) * steps[0]) = found[i];                             \
            }                                                                                      \
        }                                                                                          \
    }

DEFINE_SEARCHES(search_int64, int64_t)
DEFINE_SEARCHES(search_uint64, uint64_t)
DEFINE_SEARCHES(search_float32, float)
DEFINE_SEARCHES(search_float64, double)

fc_status fc_search_kernel(const fc_strided *self, const fc_strided_block *block, fc_error *error) {
    (void)error;
    for (ptrdiff_t row = 0; row < block->rows; row++) {
        switch (self->dtype) {
        case FC_INT64: search_int64(self, block, row); break;
        case FC_UINT64: search_uint64(self, block, row); break;
        case FC_FLOAT32: search_float32(self, block, row); break;
        default: search_float64(self, block, row);
        }
    }
    return FC_OK;
}
