/* The partial sorting that finds quantiles. It reorders a held copy in place. */
#include <math.h>

#include "core/hash.h"
#include "kernels/strided.h"
#include "platform/platform.h"

enum { SHORT_RUN = 8, LONG_RUN = 8192, MOST_SELECTIONS = 16 };

/* NumPy's arithmetic, which a median with an infinite neighbour must not take. */
static double between(double low, double high, double fraction, bool is_median) {
    if (is_median) return fraction == 0 ? low : (low + high) / 2;
    return fraction < 0.5 ? low + (high - low) * fraction : high - (high - low) * (1 - fraction);
}

static size_t random_place(ptrdiff_t count, size_t *seed) {
    *seed = fc_hash_word(*seed, (uintptr_t)count);
    return (uint64_t)count > UINT32_MAX
               ? *seed % (size_t)count
               : (size_t)((uint64_t)(uint32_t)*seed * (uint64_t)count >> 32);
}

#define type float
#define NAMED(name) name##_float32
#include "kernels/order_statistics.inc"

#define type double
#define NAMED(name) name##_float64
#include "kernels/order_statistics.inc"

/* The sweep has an element for each line of the copy. The result is (quantiles, lines). */
fc_status fc_quantiles_kernel(const fc_strided *self, const fc_strided_block *block,
                              fc_error *error) {
    enum { LINES = FC_SWEEP_OPERANDS, FRACTIONS };
    const double *fractions = (const double *)block->at[FRACTIONS];
    for (ptrdiff_t k = 0; k < self->as.sweep.count; k++)
        if (!(fractions[k] >= 0 && fractions[k] <= 1))
            return fc_fail(error, FC_ERROR_VALUE,
                           "quantiles must be from 0 to 1, and percentiles from 0 to 100");
    for (ptrdiff_t row = 0; row < block->rows; row++) {
        ptrdiff_t line = fc_as_position(fc_row_start(block, FC_SWEEP_POSITION, row));
        for (ptrdiff_t i = 0; i < block->columns; i++) {
            void *elements = block->at[LINES] + line * self->axes[0].stride;
            double *results = (double *)block->at[FC_SWEEP_RESULT] + line;
            if (self->dtype == FC_FLOAT32)
                quantiles_float32(self, elements, fractions, results, self->as.sweep.elements);
            else
                quantiles_float64(self, elements, fractions, results, self->as.sweep.elements);
            line += block->column_strides[FC_SWEEP_POSITION];
        }
    }
    return FC_OK;
}
