#include "table/one_column.h"

#include <stdlib.h>
#include <string.h>

#include "base/report.h"

static bool is_all_three_digits(const sample_row *row) {
    for (size_t column = 0; column < row->count; column++)
        if (strlen(row->cells[column].text) != 3) return false;
    return true;
}

typedef struct single_numbers {
    bool all;           /* every line of data is also one number */
    bool cut_off_signs; /* as in "5 %" */
    bool ragged, leading_zero, decimal_comma, three_digits;
} single_numbers;

static single_numbers look_at_lines(const draft *table) {
    single_numbers lines = {.all = true, .three_digits = true};
    const sample_row *first = &table->sample.rows[table->run.first];
    char given = table->dialect->decimal_mark;
    spelling spelt;
    for (size_t i = table->header.top; i < table->sample.count && lines.all; i++) {
        const sample_row *row = &table->sample.rows[i];
        size_t length = strlen(row->line);
        const char *start = cell_trim(row->line, &length);
        char *line = must_have(strndup(start, length));
        bool in_run = i <= table->run.last;
        if (has_number(row) && (in_run || row->of_kind[CELL_LABEL] == 0)) {
            lines.all = (given ? cell_spell(line, given, &spelt) : cell_is_number(line)) &&
                        *line != ',' && line[length - 1] != ',';
            lines.cut_off_signs |= row->of_kind[CELL_NUMBER] < row->count;
            lines.ragged |= row->count != first->count;
            lines.decimal_comma |= strchr(line, ',') != NULL;
            lines.three_digits &= is_all_three_digits(row);
            for (size_t column = 1; column < row->count; column++)
                lines.leading_zero |=
                    row->cells[column].text[0] == '0' && row->cells[column].text[1] != '\0';
        }
        free(line);
    }
    return lines;
}

answer is_one_column(const draft *table) {
    const table_sample *sample = &table->sample;
    if (!sample->rows || table->run.first == NO_ROW) return NO;
    size_t above = table->header.top;
    while (above > 0 && sample->rows[above - 1].is_comment && above - 1 != table->header.names)
        above--;
    const sample_row *names =
        table->header.names == NO_ROW ? NULL : &sample->rows[table->header.names];
    if (!strchr(", ", sample->delimiter) || highest_counted(table->choice) > 1) return NO;
    size_t name_count = names ? names->count - cells_before_names(names, sample->delimiter) : 0;
    if (name_count > 1 && name_count == table->layout->width) return NO;
    single_numbers lines = look_at_lines(table);
    if (!lines.all) return NO;
    if (lines.cut_off_signs && sample->delimiter == ' ') return YES;
    bool lone_name = above > 0 && sample->rows[above - 1].count == 1;
    bool likely = lone_name || lines.ragged || lines.leading_zero;
    char given = table->dialect->decimal_mark;
    if (names && names->count == 1 && table->run.named != NO_ROW) return YES;
    if (names && table->run.named != NO_ROW) return NO;
    if (given == sample->delimiter || (given && likely)) return YES;
    if (sample->delimiter == ' ')
        return likely || (lines.decimal_comma && !given) ? UNANSWERED : NO;
    /* Nobody takes "255,128,100" for millions. */
    bool like_colours = lines.three_digits && table->layout->columns >= 3 && !likely;
    return given || like_colours || (table->skipped_a_comma && !likely) ? NO : UNANSWERED;
}

fc_status ask_about_columns(const draft *table, fc_error *error) {
    const sample_row *row = &table->sample.rows[table->run.first];
    bool commas = table->sample.delimiter == ',';
    spelling spelt;
    const char *for_one = commas && cell_spell(row->line, ',', &spelt) ? "--decimal comma"
                          : commas ? "--delimiter none --decimal point"
                                   : "--delimiter none";
    return fc_fail(error, FC_ERROR_FORMAT,
                   "line %zu is ambiguous: '%s' may be one number or %zu; give %s for one, or "
                   "--delimiter %s for %zu",
                   row->start.line, excerpt_of(row->line).text, row->count, for_one,
                   commas ? "comma" : "space", row->count);
}
