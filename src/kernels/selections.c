/* `x[mask]`. The sweep's state counts the elements that are chosen. */
#include <string.h>

#include "core/dtype.h"
#include "kernels/strided.h"

enum { VALUES = FC_SWEEP_OPERANDS, MASK };

/* Every element is stored, and the place moves on only past those that are chosen, so no branch
 * depends on one element. Eight that are all left out, or all chosen, go together. */
static inline __attribute__((always_inline)) ptrdiff_t select_row(const fc_strided_block *block,
                                                                  ptrdiff_t row, ptrdiff_t taken,
                                                                  ptrdiff_t room, size_t size) {
    const uint64_t all_true = UINT64_MAX / 255;
    char *to = block->at[FC_SWEEP_RESULT];
    const char *values = fc_row_start(block, VALUES, row), *mask = fc_row_start(block, MASK, row);
    ptrdiff_t value_step = block->column_strides[VALUES], mask_step = block->column_strides[MASK];
    ptrdiff_t i = 0, count = block->columns;
    for (; mask_step == 1 && count - i >= 8; i += 8) {
        uint64_t word;
        memcpy(&word, mask + i, sizeof word);
        if (!word) continue;
        if (room - taken < 8) break;
        if (word == all_true && value_step == (ptrdiff_t)size) {
            memcpy(to + (size_t)taken * size, values + i * value_step, 8 * size);
            taken += 8;
            continue;
        }
        for (ptrdiff_t k = i; k < i + 8; k++) {
            memcpy(to + (size_t)taken * size, values + k * value_step, size);
            taken += mask[k] != 0;
        }
    }
    for (; i < count; i++) {
        if (!mask[i * mask_step]) continue;
        if (taken < room) memcpy(to + (size_t)taken * size, values + i * value_step, size);
        taken++;
    }
    return taken;
}

fc_status fc_select_kernel(const fc_strided *self, const fc_strided_block *block, fc_error *error) {
    (void)error;
    ptrdiff_t taken = atomic_load_explicit(fc_sweep_state(block), memory_order_relaxed);
    for (ptrdiff_t row = 0; row < block->rows; row++) {
        FC_FOR_ITEM_SIZE(fc_item_size(self->dtype),
                         taken = select_row(block, row, taken, self->axes[0].length, size));
    }
    atomic_store_explicit(fc_sweep_state(block), taken, memory_order_relaxed);
    return FC_OK;
}
