#include "table/notation.h"

#include <string.h>

#include "base/report.h"
#include "table/cell.h"

static char other_mark(char mark) { return mark == '.' ? ',' : '.'; }

/* Learns from a cell that is a number with one decimal mark only. */
static void learn(table_notation *notation, const char *cell) {
    spelling point;
    spelling comma;
    bool with_point = cell_spell(cell, '.', &point);
    if (with_point == cell_spell(cell, ',', &comma)) return;
    char mark = with_point ? '.' : ',';
    if (!notation->mark) notation->mark = mark;
    if (notation->mark == mark) notation->grouping |= with_point ? point.grouped : comma.grouped;
}

static bool settles(const table_notation *notation, char doubted) {
    return notation->mark == doubted || notation->grouping;
}

static void search_columns(table_notation *notation, size_t first, size_t last, char doubted) {
    row_reader rows;
    rows_open(&rows, notation->outline->data, notation->outline->delimiter);
    while (!settles(notation, doubted) && rows_next(&rows))
        for (size_t column = first; column <= last && column < rows.count; column++)
            learn(notation, rows_cell(&rows, column));
    rows_close(&rows);
}

/* For a cell like "1.234", whose one mark is `doubted`. The columns being read have the first say.
 */
static bool resolve(table_notation *notation, char doubted) {
    const table_outline *outline = notation->outline;
    if (!settles(notation, doubted) && !notation->searched) {
        search_columns(notation, outline->first, outline->last, doubted);
        if (!notation->mark && outline->last - outline->first + 1 < outline->columns)
            search_columns(notation, 0, outline->columns - 1, doubted);
        notation->searched = !settles(notation, doubted);
    }
    /* Failing that, semicolons go with decimal commas, and other delimiters with points. */
    char usual = outline->delimiter == ';' && outline->columns > 1 ? ',' : '.';
    if (!notation->mark && doubted == usual) notation->mark = usual;
    return settles(notation, doubted);
}

static fc_status unreadable(const char *cell, char mark, fc_error *error) {
    if (!cell_is_number(cell))
        return fc_fail(error, FC_ERROR_TYPE, "'%s' is not a number", excerpt_of(cell).text);
    return fc_fail(error, FC_ERROR_FORMAT, "'%s' does not fit the table's decimal %s",
                   excerpt_of(cell).text, mark == '.' ? "point" : "comma");
}

fc_status notation_read(table_notation *notation, const char *cell, number *result,
                        fc_error *error) {
    const char *punctuation = strpbrk(cell, ".,");
    if (punctuation && !notation->mark) learn(notation, cell);
    char mark = (char)(notation->mark ? notation->mark : punctuation ? *punctuation : '.');
    spelling spelt;
    spelling rival;
    if (!cell_spell(cell, mark, &spelt)) return unreadable(cell, mark, error);

    bool sure = !punctuation || (notation->mark && (!spelt.grouped || notation->grouping));
    if (!sure && cell_spell(cell, other_mark(mark), &rival)) {
        if (!resolve(notation, *punctuation))
            return fc_fail(error, FC_ERROR_FORMAT,
                           "'%s' is ambiguous: the '%c' may mark decimals or thousands; "
                           "give --decimal point or --decimal comma",
                           excerpt_of(cell).text, *punctuation);
        if (notation->mark != mark) spelt = rival;
    }
    if (number_parse(spelt.plain, result)) return FC_OK;
    return fc_fail(error, FC_ERROR_OVERFLOW, "'%s' is too large for float64",
                   excerpt_of(cell).text);
}
