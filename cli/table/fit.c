#include "table/fit.h"

#include <ctype.h>
#include <string.h>

void fit_add(row_fit *fit, cell_kind column, cell_kind cell) {
    if (column == CELL_NUMBER) {
        fit->numbers += cell == CELL_NUMBER;
        fit->gaps += cell == CELL_MISSING;
        fit->codes += cell == CELL_CODE;
        fit->labels += cell == CELL_LABEL;
    } else if (column == CELL_CODE) {
        fit->dates += cell == CELL_CODE;
        fit->labels_for_dates += cell == CELL_LABEL;
    }
}

row_fit fit_of(const table_layout *layout, const sample_row *row) {
    row_fit fit = {.is_full = row->count >= layout->columns && row->extent <= layout->width};
    for (size_t column = row->is_comment; column < row->count; column++)
        fit_add(&fit, column_kind(layout, column), row->cells[column].kind);
    return fit;
}

hash_line hash_line_is(const table_layout *layout, const char *first_cell, row_fit rest,
                       const table_dialect *dialect) {
    size_t signs = strspn(first_cell, "#");
    if (dialect->keeps_comments == NO || !rest.is_full || misfits(rest) > 0) return A_COMMENT;
    /* A spreadsheet shows "########" for a number that its column is too narrow for. */
    if (signs >= 3 && first_cell[signs] == '\0') return A_ROW;
    if (rest.numbers == 0) return A_COMMENT;
    /* Among numbers, "# 7,8" can only be a row that was commented out, but "#7,8" may be a rank. */
    bool set_off = first_cell[signs] == '\0' || isblank((unsigned char)first_cell[signs]);
    return set_off && column_kind(layout, 0) != CELL_LABEL ? A_COMMENT : EITHER;
}

bool joins_the_data(const table_layout *layout, const sample_row *row,
                    const table_dialect *dialect) {
    row_fit fit = fit_of(layout, row);
    if (row->is_comment)
        return hash_line_is(layout, row->cells[0].text, fit, dialect) != A_COMMENT &&
               fit.numbers > 0;
    if (fit.dates > 0 && fit.labels_for_dates == 0 && row->count > 1 &&
        row->extent <= layout->width)
        return true;
    if (misfits(fit) > 0)
        return fit.is_full && fit.numbers >= misfits(fit) && fit.labels_for_dates == 0;
    bool has_value = fit.numbers + fit.gaps + fit.codes > 0;
    if (layout->delimiter == ' ' && row->extent > layout->width)
        return row->of_kind[CELL_LABEL] == 0;
    return has_value || (fit.is_full && !announces_a_note(row->cells[0].text));
}
