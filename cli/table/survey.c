#include "table/survey.h"

#include <string.h>

#include "base/report.h"
#include "table/cell.h"

enum { SAMPLE_ROWS = 1000 };

static bool mark_numeric_columns(table_survey *survey, const row_reader *rows) {
    if (rows->count > survey->numeric.size) {
        size_t added = rows->count - survey->numeric.size;
        memset(buffer_extend(&survey->numeric, added), 0, added);
    }
    bool any = false;
    for (size_t column = 0; column < rows->count; column++)
        if (cell_is_number(rows_cell(rows, column)))
            any = ((bool *)survey->numeric.data)[column] = true;
    return any;
}

/* Boyer and Moore's running vote, which ends on the majority if there is one. */
static void vote_for_width(table_survey *survey, size_t *lead, size_t width) {
    if (*lead == 0) survey->width = width;
    *lead = survey->width == width ? *lead + 1 : *lead - 1;
}

static fc_status no_numbers(size_t line, const excerpt *cell, fc_error *error) {
    if (line == 0) return fc_fail(error, FC_ERROR_FORMAT, "the table is empty");
    return fc_fail(error, FC_ERROR_FORMAT,
                   "the table has no numbers: line %zu, column 1 holds '%s'", line, cell->text);
}

fc_status survey_table(place text, char delimiter, table_survey *survey, fc_error *error) {
    *survey = (table_survey){0};
    size_t sampled = 0;
    size_t lead = 0;
    size_t text_rows = 0;
    size_t text_line = 0;
    excerpt text_cell = {""};
    row_reader rows;
    rows_open(&rows, text, delimiter);
    while (rows_next(&rows)) {
        if (rows.filled == 0) continue;
        if (sampled < SAMPLE_ROWS && mark_numeric_columns(survey, &rows)) {
            vote_for_width(survey, &lead, rows.count);
            sampled++;
        } else if (sampled == 0 && text_rows++ < 2) { /* the second, as the first may be a header */
            text_line = rows.start.line;
            text_cell = excerpt_of(rows_cell(&rows, 0));
        }
        if (sampled > 0 && rows.extent > survey->extent) survey->extent = rows.extent;
    }
    rows_close(&rows);
    if (rows.kind == ROW_BAD_QUOTE)
        return fc_fail(error, FC_ERROR_FORMAT, "line %zu, column %zu: a quote is not closed",
                       rows.start.line, rows.count + 1);
    return sampled > 0 ? FC_OK : no_numbers(text_line, &text_cell, error);
}

row_profile survey_profile(const table_survey *survey, const row_reader *rows) {
    row_profile row = {.start = rows->start,
                       .after = rows->rest,
                       .count = rows->count,
                       .filled = rows->filled,
                       .extent = rows->extent,
                       .words = rows->filled};
    row.full =
        row.extent <= survey->width && survey->width <= row.count && 2 * row.filled > survey->width;
    /* A title stands in the first column, even if that is one of names. */
    bool alone = row.count == 1;
    for (size_t column = 0; column < row.count; column++) {
        const char *cell = rows_cell(rows, column);
        for (const char *at = cell; *at; at++) row.words += *at == ' ';
        bool numeric = column < survey->numeric.size && ((bool *)survey->numeric.data)[column];
        if (*cell == '\0' || !(numeric || alone)) continue;
        if (cell_is_number(cell)) {
            row.numbers++;
        } else {
            row.texts++;
            row.labels += !cell_resembles_data(cell);
        }
    }
    return row;
}
