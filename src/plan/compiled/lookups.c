/* Decides which look-ups a compiled loop does itself, with no copy in between. They are of two
 * kinds. Along a row, `roll(x, 1)`, `pad(x, 1)` and `x[rows]` read their table as it lies, but for
 * a few jumps. `table[img]` gathers. exec/lookups.c runs such loops. */
#include "core/dtype.h"
#include "plan/compiled/compiled.h"

enum {
    SHORTEST_ROW = 32, /* elements; a loop is called again for each jump */
    GATHER_WEIGHT = 12 /* which leaves each table of a loop a register */
};

static int row_of(const fc_value *value) { return fc_lowest_axis(value->place.axes); }

bool fc_lookup_gathers(const fc_value *value) {
    for (int i = 1; i < value->operand_count; i++) {
        const fc_value *index = value->operands[i];
        if (index->dtype && fc_has_axis(index->place.axes, row_of(value))) return true;
    }
    return false;
}

/* Narrower elements would take longer to put together than the kernel takes to copy them. */
static bool can_gather(const fc_value *value) {
    const fc_indexed_axis *axis = value->as.strided->axes;
    ptrdiff_t size = (ptrdiff_t)fc_item_size(value->dtype);
    return value->operand_count == 2 && axis->stride == size && size >= 4 &&
           !fc_is_complex(value->dtype) && axis->length > 0 && axis->length <= INT32_MAX &&
           !fc_has_axis(value->operands[0]->place.axes, row_of(value));
}

static bool lies_along_rows(const fc_value *value) {
    ptrdiff_t stride = fc_stride_along(&value->operands[0]->place, row_of(value));
    for (int i = 1; i < value->operand_count; i++) {
        const fc_value *index = value->operands[i];
        if (index->dtype) continue;
        stride +=
            fc_stride_along(&index->place, row_of(value)) * value->as.strided->axes[i - 1].stride;
    }
    return stride == (ptrdiff_t)fc_item_size(value->dtype);
}

int fc_lookup_weight(const fc_draft *draft, const fc_value *value) {
    const fc_strided *kernel = value->as.strided;
    if (kernel->run != fc_take_kernel || kernel->as.take.gives_position ||
        value->dtype == FC_FLOAT16 || 2 * value->operand_count > FC_MOST_INPUTS ||
        draft->nest.axes[row_of(value)].length < SHORTEST_ROW)
        return 0;
    if (fc_lookup_gathers(value)) return can_gather(value) ? GATHER_WEIGHT : 0;
    return lies_along_rows(value);
}
