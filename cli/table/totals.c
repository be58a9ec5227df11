#include "table/totals.h"

#include <math.h>

#include "base/report.h"

static double value_at(const selection *chosen, size_t row, size_t index) {
    return number_real(number_list_at(&chosen->numbers, row * selection_width(chosen) + index));
}

/* Whether `total` is the sum of the rows from `first` up to `end`, but for the rounding of floats.
 */
static bool is_sum(const selection *chosen, size_t index, size_t first, size_t end, double total) {
    long double sum = 0;
    long double size = 0;
    for (size_t row = first; row < end; row++) {
        double value = value_at(chosen, row, index);
        if (isnan(value)) continue;
        sum += value;
        size += fabs(value);
    }
    return size > 0 && fabsl(sum - total) <= 1e-12L * size;
}

static bool row_sums(const table_pass *pass, size_t row, size_t first, size_t end) {
    for (const selection *chosen = pass->selections; chosen < pass->selections + pass->count;
         chosen++)
        for (size_t index = 0; index < selection_width(chosen); index++)
            if (is_sum(chosen, index, first, end, value_at(chosen, row, index))) return true;
    return false;
}

/* The record may have labels in the chosen columns, and so cannot simply be read as a row. */
static bool record_sums(const table_pass *pass, const record_reader *records) {
    for (const selection *chosen = pass->selections; chosen < pass->selections + pass->count;
         chosen++)
        for (size_t index = 0; index < selection_width(chosen); index++) {
            const char *cell = record_cell(records, selection_column(chosen, index));
            table_notation notation = chosen->notation;
            number value;
            column_notation own = {0};
            if (notation_read(&notation, &own, cell, 1, &value, NULL) == FC_OK &&
                is_sum(chosen, index, 0, pass->rows, number_real(value)))
                return true;
        }
    return false;
}

fc_status totals_take_last(table_pass *pass, const table_bytes *bytes, size_t *left_out,
                           fc_error *error) {
    const table_layout *layout = pass->layout;
    if (pass->next.offset >= layout->end) return FC_OK;
    record_reader records;
    records_open(&records, bytes, pass->next, bytes->end, layout->delimiter);
    bool sums = records_next(&records) && record_sums(pass, &records);
    records_close(&records);
    /* In 1, 2, 3 the last is the sum of the others by mere chance. */
    bool unlabelled_total = layout->summary_word == NO_SUMMARY && sums && pass->rows > 2;
    if (sums && (layout->summary_word == A_TOTAL ||
                 (layout->summary_word == MAY_BE_A_TOTAL && pass->rows > 1))) {
        *left_out = pass->next.line;
        return FC_OK;
    }
    bool doubtful = unlabelled_total || layout->summary_word >= A_STATISTIC ||
                    (layout->summary_word != NO_SUMMARY && layout->summary_is_odd);
    if (!doubtful || pass->dialect->footer_is_given)
        return pass_read(pass, bytes, layout->end, error);
    size_t lines = bytes_lines_after(bytes, layout->summary);
    return fc_fail(error, FC_ERROR_FORMAT,
                   "line %zu is ambiguous: it may be data or sum up the rows above; give --footer "
                   "%zu to leave it out, or --footer %zu to read it",
                   pass->next.line, lines, layout->footer_lines);
}

fc_status totals_check_others(const table_pass *pass, fc_error *error) {
    const total_row *totals = pass->totals.data;
    size_t count = pass->totals.size / sizeof *totals;
    if (pass->dialect->footer_is_given && pass->dialect->footer_lines == 0) return FC_OK;
    for (size_t i = 0; i < count; i++) {
        size_t row = totals[i].row;
        size_t above = i > 0 ? totals[i - 1].row + 1 : 0;
        size_t below = i + 1 < count ? totals[i + 1].row : pass->rows;
        if (row_sums(pass, row, above, row) || row_sums(pass, row, row + 1, below))
            return fc_fail(error, FC_ERROR_FORMAT,
                           "line %zu is a total of other rows, which would be counted twice; "
                           "remove it, or give --footer 0 to read every row",
                           totals[i].line);
    }
    return FC_OK;
}
