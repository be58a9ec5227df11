#include "table/header.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/report.h"
#include "table/fit.h"
#include "table/number_names.h"

enum { MOST_NOTES = 24 };

typedef struct search {
    const table_layout *layout;
    const table_sample *sample;
    const table_dialect *dialect;
} search;

static bool is_in_column(const table_sample *sample, size_t from, size_t column, const char *text) {
    for (const sample_row *row = sample->rows + from; row < sample->rows + sample->count; row++)
        if (column < row->count && !row->is_comment && strcmp(row->cells[column].text, text) == 0)
            return true;
    return false;
}

/* A line of dashes under the names, unless the data has the same dashes for missing values. */
static bool is_rule(const search *in, size_t index) {
    const sample_row *row = &in->sample->rows[index];
    if (row->line[strspn(row->line, "-=_+|:,; \t")] != '\0' ||
        !(strstr(row->line, "---") || strstr(row->line, "===")))
        return false;
    return !is_in_column(in->sample, index + 1, row->extent - 1, row->cells[row->extent - 1].text);
}

/* Goes up from the run while the rows are data. */
static size_t top_of_data(const search *in, size_t top) {
    for (size_t i = top; i-- > 0;) {
        const sample_row *row = &in->sample->rows[i];
        if (joins_the_data(in->layout, row, in->dialect) && !is_rule(in, i))
            top = i;
        else if (!row->is_comment)
            break;
    }
    return top;
}

bool lacks_first_name(const table_layout *layout, const table_sample *sample, size_t names,
                      size_t top, bool is_chosen) {
    const sample_row *header = &sample->rows[names];
    const sample_row *first = &sample->rows[top];
    if (header->extent - cells_before_names(header, sample->delimiter) + 1 != first->extent ||
        header->count - cells_before_names(header, sample->delimiter) >= first->extent)
        return false;
    if (first->cells[0].span.is_quoted && header->cells[0].span.is_quoted) return true;
    /* Unquoted, a title of as many words would look the same. */
    if (!is_chosen && (sample->delimiter == ' ' || header->count == 1 || header->is_comment))
        return false;
    if (layout->kinds[0] != CELL_NUMBER) return true;
    size_t rows = 0;
    for (const sample_row *row = first; row < sample->rows + sample->count; row++)
        if (has_number(row) && strtoull(row->cells[0].text, NULL, 10) != ++rows) return false;
    return rows > 1;
}

static bool is_prose(const sample_row *row, char delimiter, size_t *words) {
    *words = 0;
    for (size_t column = 0; column < row->count; column++)
        *words += word_count(row->cells[column].text);
    return delimiter != ' ' && *words > filled_cells(row);
}

/* Whether the row could name the columns of `top`. */
static bool may_be_names(const search *in, size_t index, size_t top) {
    const sample_row *row = &in->sample->rows[index];
    size_t count = row->count - cells_before_names(row, in->layout->delimiter);
    if (row->of_kind[CELL_LABEL] == 0) return false;
    if (count != in->layout->columns && strstr(row->line, ", ") &&
        !strstr(in->sample->rows[top].line, ", ") && in->layout->delimiter == ',')
        return false;
    /* Under a title, an empty line is no missing value. */
    if (in->layout->delimiter == NO_DELIMITER && row[1].is_set_apart &&
        (reads_as_note(row->line) ||
         (word_count(row->line) > 1 && strpbrk(row->line, ",0123456789"))))
        return false;
    if (lacks_first_name(in->layout, in->sample, index, top, false)) return true;
    if (in->layout->delimiter == ' ')
        return (count == in->layout->width || count == in->sample->rows[top].count) &&
               !has_number(row);
    if (count < in->layout->columns)
        return count > 1 && !row->is_comment && !has_number(row) && index + 1 == top &&
               !in->sample->rows[top].is_set_apart;
    return (!row->is_comment || row->extent <= in->layout->width) &&
           2 * filled_cells(row) >= in->layout->columns &&
           (filled_cells(row) > 1 || row->extent == in->layout->columns) &&
           (!has_number(row) || fit_of(in->layout, row).numbers < filled_cells(row) / 2);
}

/* Whether `upper` has the names and `lower` the units, and not a title and the names. */
static bool heads(const search *in, const sample_row *upper, const sample_row *lower) {
    size_t upper_words = 0;
    size_t lower_words = 0;
    bool prose = is_prose(upper, in->layout->delimiter, &upper_words);
    is_prose(lower, in->layout->delimiter, &lower_words);
    bool lower_has_units = reads_as_unit(lower->cells[lower->extent - 1].text) &&
                           strlen(lower->cells[lower->extent - 1].text) > 1;
    return !lower->is_set_apart && upper->is_comment == lower->is_comment &&
           upper->count == lower->count && filled_cells(upper) >= filled_cells(lower) &&
           !has_number(upper) && !strstr(upper->cells[0].text, ": ") &&
           (lower_has_units || !prose || upper_words <= lower_words);
}

/* The first of the rows of names and units that stand above the data, with any notes between. */
static size_t names_above(const search *in, size_t top, bool among_comments) {
    size_t names = NO_ROW;
    for (size_t i = top; i-- > 0 && top - i <= MOST_NOTES;) {
        const sample_row *row = &in->sample->rows[i];
        if (row->is_comment != among_comments || is_rule(in, i)) continue;
        bool fits = may_be_names(in, i, top);
        if (names != NO_ROW && !(fits && heads(in, row, &in->sample->rows[names]))) break;
        if (fits)
            names = i;
        else if (!row->is_comment && joins_the_data(in->layout, row, in->dialect) &&
                 has_number(row))
            break;
    }
    return names;
}

/* Whether a row under the names is units or a note. One that might be faulty data is not: "kg" and
 * "m" differ from each other as a sensor's "ERR" and "ERR" do not. */
static bool is_note(const search *in, size_t index) {
    const table_layout *layout = in->layout;
    const sample_row *row = &in->sample->rows[index];
    row_fit fit = fit_of(layout, row);
    if (row->is_comment)
        return hash_line_is(layout, row->cells[0].text, fit, in->dialect) == A_COMMENT;
    if (is_rule(in, index) || counts_columns_in_brackets(row)) return true;
    if (fit.dates > 0 && fit.labels_for_dates == 0 && row->count > 1) return false;
    if (fit.labels_for_dates > 0 && (fit.numbers == 0 || fit.labels > 0 || !fit.is_full))
        return true;
    if (!fit.is_full && fit.labels > 0)
        return fit.numbers <= fit.labels || reads_as_note(row->line);
    if (misfits(fit) == 0)
        return fit.numbers + fit.gaps + fit.codes == 0 &&
               (fit.is_full ? announces_a_note(row->cells[0].text) : reads_as_note(row->line));
    size_t units = 0;
    bool differ = false;
    bool unlabelled = false;
    const char *previous = NULL;
    for (size_t column = 0; column < row->count; column++) {
        const sample_cell *cell = &row->cells[column];
        unlabelled |= column_kind(layout, column) == CELL_LABEL &&
                      (cell->kind <= CELL_MISSING || announces_a_note(cell->text));
        if (column_kind(layout, column) != CELL_NUMBER || cell->kind != CELL_LABEL) continue;
        units += reads_as_unit(cell->text) || reads_as_note(cell->text);
        differ |= previous && strcasecmp(previous, cell->text) != 0;
        previous = cell->text;
    }
    if (fit.numbers > 0) return units == fit.labels && fit.labels > fit.numbers;
    return units > 0 || differ || unlabelled;
}

static fc_status ask_about_header(const sample_row *row, fc_error *error) {
    return fc_fail(error, FC_ERROR_FORMAT,
                   "line %zu is ambiguous: '%s' may be names or data; give --header or --no-header",
                   row->start.line, excerpt_of(row->line).text);
}

/* In one column an empty line is a missing value, but under a title it is only a gap. */
static fc_status check_title_or_name(const search *in, size_t names, fc_error *error) {
    const sample_row *row = &in->sample->rows[names];
    if (in->layout->delimiter != NO_DELIMITER || names + 1 == in->sample->count ||
        !row[1].is_set_apart || row->is_comment || in->dialect->has_header == YES ||
        in->dialect->keeps_empty_rows != UNANSWERED)
        return FC_OK;
    return fc_fail(error, FC_ERROR_FORMAT,
                   "line %zu is ambiguous: '%s' and the empty line below it may be a title, or a "
                   "name and a missing value; give --skip %zu for a title, or --header",
                   row->start.line, excerpt_of(row->line).text, row[1].start.line - 1);
}

/* The first row has numbers. They may be names, as years are. */
static fc_status weigh_first_row(const search *in, header_rows *found, fc_error *error) {
    const sample_row *first = &in->sample->rows[found->top];
    answer names = in->dialect->has_header;
    if (names == UNANSWERED) names = first_row_has_names(in->layout, in->sample, found->top);
    if (names == UNANSWERED) return ask_about_header(first, error);
    if (names == YES) found->names = found->top;
    return FC_OK;
}

fc_status header_find(const table_layout *layout, const table_sample *sample, row_run run,
                      const table_dialect *dialect, header_rows *found, fc_error *error) {
    const search in = {layout, sample, dialect};
    *found = (header_rows){.names = run.named, .top = top_of_data(&in, run.first)};
    if (found->names == NO_ROW) found->names = names_above(&in, found->top, false);
    if (dialect->has_header == NO && found->names != NO_ROW &&
        !sample->rows[found->names].is_comment) {
        *found = (header_rows){NO_ROW, found->names};
        return FC_OK;
    }
    if (found->names == NO_ROW && dialect->has_header != YES)
        found->names = names_above(&in, found->top, true);
    /* A title such as "Population,Total" may stand above the years. */
    bool is_settled = found->names != NO_ROW && (found->names == run.named ||
                                                 !has_years_for_names(layout, sample, found->top));
    if (!is_settled && weigh_first_row(&in, found, error) != FC_OK) return error->status;
    if (found->names == NO_ROW ||
        (sample->rows[found->names].is_comment && found->names < found->top))
        return FC_OK;
    if (found->names != run.named && check_title_or_name(&in, found->names, error) != FC_OK)
        return error->status;
    for (found->top = found->names + 1; found->top < sample->count && is_note(&in, found->top);)
        found->top++;
    if (found->top < sample->count) return FC_OK;
    return fc_fail(error, FC_ERROR_FORMAT, "the table has no rows below its header on line %zu",
                   sample->rows[found->names].start.line);
}

fc_status header_check_preamble(const table_layout *layout, const table_sample *sample,
                                header_rows found, fc_error *error) {
    size_t start = found.names < found.top ? found.names : found.top;
    for (const sample_row *row = sample->rows; row < sample->rows + start; row++) {
        row_fit fit = fit_of(layout, row);
        const char *key = row->cells[0].text;
        if (row->is_comment || !fit.is_full || fit.numbers == 0 || misfits(fit) > 0 ||
            (*key && strchr(":=", key[strlen(key) - 1])))
            continue;
        const sample_row *next = row + 1;
        while (next + 1 < sample->rows + start && (has_number(next) || next->is_comment)) next++;
        return fc_fail(error, FC_ERROR_FORMAT,
                       "line %zu looks like data, but line %zu, '%s', is no row of numbers; if the "
                       "table starts on line %zu, give --skip %zu",
                       row->start.line, next->start.line, excerpt_of(next->line).text,
                       sample->rows[start].start.line, sample->rows[start].start.line - 1);
    }
    return FC_OK;
}
