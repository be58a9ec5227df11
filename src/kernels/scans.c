/* Scans. Each line keeps NumPy's order of operations, and so its bits. Speed comes from working on
 * several lines at once. If the result does not move along the lines, it keeps their last values.
 */
#include <string.h>

#include "core/dtype.h"
#include "kernels/strided.h"

/* From this many lines side by side, the vectors of the element-wise kernel are worth a call. */
enum { WIDE = 32 };

static inline void copy_items(char *to, ptrdiff_t to_step, const char *from, ptrdiff_t from_step,
                              ptrdiff_t count, size_t item_size) {
    FC_FOR_ITEM_SIZE(item_size, for (ptrdiff_t i = 0; i < count; i++)
                                    memcpy(to + i * to_step, from + i * from_step, size));
}

static fc_status scan_side_by_side(const fc_strided *self, fc_scan_lines s, fc_error *error) {
    fc_status status = FC_OK;
    for (ptrdiff_t i = 0; i < s.length && !status; i++) {
        char *to = s.to + i * s.to_step;
        status = fc_sweep_combine(self, s.count, to, to - s.back, s.from + i * s.from_step, error);
    }
    return status;
}

/* Up to FC_GATHERED_LINES are brought side by side, an element at a time. */
static fc_status scan_gathered(const fc_strided *self, fc_scan_lines s, fc_error *error) {
    _Alignas(FC_LARGEST_ITEM) char running[FC_GATHERED_LINES * FC_LARGEST_ITEM];
    _Alignas(FC_LARGEST_ITEM) char next[FC_GATHERED_LINES * FC_LARGEST_ITEM];
    size_t size = fc_item_size(self->dtype);
    copy_items(running, (ptrdiff_t)size, s.to - s.back, s.to_line, s.count, size);
    for (ptrdiff_t i = 0; i < s.length; i++) {
        copy_items(next, (ptrdiff_t)size, s.from + i * s.from_step, s.from_line, s.count, size);
        fc_status status = fc_sweep_combine(self, s.count, running, running, next, error);
        if (status) return status;
        copy_items(s.to + i * s.to_step, s.to_line, running, (ptrdiff_t)size, s.count, size);
    }
    return FC_OK;
}

static fc_status scan_lines(const fc_strided *self, fc_scan_lines s, bool starts, fc_error *error) {
    ptrdiff_t size = (ptrdiff_t)fc_item_size(self->dtype);
    if (starts) {
        if (s.to != s.from) copy_items(s.to, s.to_line, s.from, s.from_line, s.count, (size_t)size);
        if (--s.length == 0) return FC_OK;
        s.to += s.to_step;
        s.from += s.from_step;
    }
    const fc_running_loops *loops = self->as.sweep.loops;
    if (s.to_line == size && s.from_line == size && (!loops || s.count >= WIDE))
        return scan_side_by_side(self, s, error);
    if (loops) loops->scan(&s);
    fc_status status = FC_OK;
    for (ptrdiff_t first = 0; !loops && first < s.count && !status; first += FC_GATHERED_LINES) {
        fc_scan_lines some = s;
        some.to += first * s.to_line;
        some.from += first * s.from_line;
        some.count = s.count - first < FC_GATHERED_LINES ? s.count - first : FC_GATHERED_LINES;
        status = scan_gathered(self, some, error);
    }
    return status;
}

fc_status fc_scan_kernel(const fc_strided *self, const fc_strided_block *block, fc_error *error) {
    enum { TO = FC_SWEEP_RESULT, FROM = FC_SWEEP_OPERANDS };
    bool along_rows = block->column_strides[FC_SWEEP_POSITION] != 0;
    const ptrdiff_t *lines = along_rows ? block->row_strides : block->column_strides;
    const ptrdiff_t *steps = along_rows ? block->column_strides : block->row_strides;
    fc_scan_lines s = {.to = block->at[TO],
                       .from = block->at[FROM],
                       .count = along_rows ? block->rows : block->columns,
                       .to_line = lines[TO],
                       .from_line = lines[FROM],
                       .length = along_rows ? block->columns : block->rows,
                       .to_step = steps[TO],
                       .from_step = steps[FROM],
                       .back = self->axes[0].stride};
    bool starts = fc_as_position(block->at[FC_SWEEP_POSITION]) == 0;
    if (steps[FC_SWEEP_POSITION]) return scan_lines(self, s, starts, error);

    /* The block has one element of each line. */
    fc_status status = FC_OK;
    s.length = 1;
    for (ptrdiff_t row = 0; row < block->rows && !status; row++) {
        s.to = fc_row_start(block, TO, row);
        s.from = fc_row_start(block, FROM, row);
        status = scan_lines(self, s, starts, error);
    }
    return status;
}
