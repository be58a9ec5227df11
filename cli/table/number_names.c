#include "table/number_names.h"

#include <stdlib.h>
#include <string.h>

#include "table/fit.h"

bool is_year(long long value) { return value >= 1800 && value <= 2200; }

/* -1 unless the cell is only digits. */
static long long whole_number(const sample_row *row, size_t column) {
    const char *text = column < row->count ? row->cells[column].text : "";
    size_t digits = strspn(text, "0123456789");
    return digits > 0 && digits < 18 && text[digits] == '\0' ? strtoll(text, NULL, 10) : -1;
}

/* What all the numbers of a row have in common, if they are whole. */
typedef struct series {
    size_t count, first_column;
    bool years, rises, falls, counts_from_zero;
} series;

static series series_in(const sample_row *row) {
    series found = {0, 0, true, true, true, true};
    long long previous = 0;
    for (size_t column = 0; column < row->count; column++) {
        if (row->cells[column].kind != CELL_NUMBER) continue;
        long long value = whole_number(row, column);
        if (value < 0) return (series){0};
        if (found.count == 0) found.first_column = column;
        found.years &= is_year(value) && (found.count == 0 || llabs(value - previous) <= 10);
        found.rises &= found.count == 0 || value > previous;
        found.falls &= found.count == 0 || value < previous;
        found.counts_from_zero &= value == (long long)found.count;
        previous = value;
        found.count++;
    }
    return found;
}

typedef struct cells_below {
    size_t numbers, years, whole, quoted;
} cells_below;

/* Those under the numbers of row `top`. */
static cells_below look_below(const table_sample *sample, size_t top) {
    cells_below below = {0};
    for (const sample_row *row = sample->rows + top + 1; row < sample->rows + sample->count; row++)
        for (size_t column = 0; column < row->count && !row->is_comment; column++) {
            if (kind_at(row, column) != CELL_NUMBER ||
                kind_at(&sample->rows[top], column) != CELL_NUMBER)
                continue;
            below.numbers++;
            below.years += is_year(whole_number(row, column));
            below.whole += !strpbrk(row->cells[column].text, ".,");
            below.quoted += row->cells[column].span.is_quoted;
        }
    return below;
}

bool has_years_for_names(const table_layout *layout, const table_sample *sample, size_t top) {
    series names = series_in(&sample->rows[top]);
    cells_below below = look_below(sample, top);
    return names.count >= 2 && names.years && (names.rises || names.falls) &&
           2 * below.years < below.numbers && fit_of(layout, &sample->rows[top]).dates == 0;
}

bool counts_columns_in_brackets(const sample_row *row) {
    size_t count = 0;
    for (size_t column = 0; column < row->count; column++) {
        const sample_cell *cell = &row->cells[column];
        if (cell->kind == CELL_EMPTY) continue;
        if (cell->text[0] != '(' || strtoull(cell->text + 1, NULL, 10) != ++count ||
            strpbrk(cell->text, ".,j"))
            return false;
    }
    return count >= 2;
}

static bool is_all_quoted(const sample_row *row) {
    for (size_t column = 0; column < row->extent; column++)
        if (!row->cells[column].span.is_quoted) return false;
    return true;
}

answer first_row_has_names(const table_layout *layout, const table_sample *sample, size_t top) {
    const sample_row *row = &sample->rows[top];
    row_fit fit = fit_of(layout, row);
    series names = series_in(row);
    cells_below below = look_below(sample, top);
    if (row->is_comment || top + 1 == sample->count || fit.dates > 0 ||
        (!fit.is_full && layout->delimiter == ' '))
        return NO;
    if (below.numbers > 0 && below.quoted == 0 && is_all_quoted(row) &&
        !strchr(row->cells[row->extent - 1].text, ','))
        return YES;

    bool no_corner = kind_at(row, 0) == CELL_EMPTY;
    bool labelled = row->of_kind[CELL_LABEL] > 0 || no_corner;
    bool years = names.years && (names.rises || names.falls) && 2 * below.years < below.numbers;
    /* No program pads the names that it makes up, so "0, 1" is data. */
    bool padded = !labelled && strchr(row->line, ' ');
    bool made_up = !padded && ((years && (names.count >= 2 || labelled)) ||
                               (names.counts_from_zero && (names.count >= 2 || no_corner) &&
                                names.count > 0 && layout->delimiter != ' '));
    if (made_up || (padded && years && names.count >= 2 && below.whole < below.numbers))
        return misfits(fit) > 0 || no_corner ? YES : UNANSWERED;
    if (misfits(fit) > 0) return UNANSWERED;
    if (fit.numbers == 0) return NO;
    /* Wavelengths, say, above measurements. */
    bool scale = labelled && names.count >= (no_corner ? 2U : 3U) && (names.rises || names.falls) &&
                 below.numbers > 0 && 2 * below.whole < below.numbers;
    return scale || (no_corner && layout->kinds[0] != CELL_NUMBER && layout->kinds[0] != CELL_EMPTY)
               ? UNANSWERED
               : NO;
}
