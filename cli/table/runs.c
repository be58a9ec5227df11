#include "table/runs.h"

#include <ctype.h>
#include <string.h>

#include "table/names.h"

enum { MOST_ROWS_UNDER_NAMES = 24 };

static bool has_label_over_number(const sample_row *upper, size_t skipped,
                                  const sample_row *lower) {
    for (size_t column = 0; column < lower->count; column++)
        if (kind_at(lower, column) == CELL_NUMBER && kind_at(upper, column + skipped) == CELL_LABEL)
            return true;
    return false;
}

/* Between spaces, a row of another width is more often prose than a short row. */
static bool continues(const sample_row *first, const sample_row *row, char delimiter) {
    if (row->is_comment) return true;
    if (delimiter == ' ' ? row->count != first->count : row->extent > first->count) return false;
    return has_number(row) || !has_label_over_number(row, 0, first);
}

static bool names_columns_of(const sample_row *upper, const sample_row *row) {
    return !upper->is_comment && !has_number(upper) && upper->count > 1 &&
           has_label_over_number(upper, 0, row);
}

static bool is_named_by(const sample_row *names, const sample_row *row, char delimiter,
                        const char *choice) {
    size_t count = names->count - cells_before_names(names, delimiter);
    if (count + 1 < row->extent || (delimiter == ' ' && count > row->count + 1)) return false;
    size_t column = find_chosen_name(names, delimiter, choice);
    /* In "unit,kg" above "place,5", a preamble only mentions the name. */
    return column != NO_ROW &&
           (kind_at(row, column + (count < row->extent)) != CELL_LABEL || column > 0);
}

/* Whether a cell such as "7;Rome" shows that the row is really cut at another delimiter. */
static bool is_cut_wrongly(const sample_row *row, char delimiter) {
    const char *others = delimiter == ' ' ? ",;|" : delimiter == ',' ? ";|\t" : "";
    for (const sample_cell *cell = row->cells; cell < row->cells + row->count; cell++) {
        if (cell->kind == CELL_NUMBER || cell->span.is_quoted) continue;
        for (const char *at = strpbrk(cell->text, others); at; at = strpbrk(at + 1, others))
            if (isdigit((unsigned char)at[1]) ||
                (at > cell->text && isdigit((unsigned char)at[-1])))
                return true;
    }
    return false;
}

static void look_above(const table_sample *sample, row_run *run, size_t floor, const char *choice) {
    const sample_row *first = &sample->rows[run->first];
    char delimiter = sample->delimiter;
    for (size_t i = run->first; i-- > 0 && run->first - i <= MOST_ROWS_UNDER_NAMES;) {
        const sample_row *row = &sample->rows[i];
        size_t skipped = cells_before_names(row, delimiter);
        size_t count = row->count - skipped;
        bool fits = count == first->count ||
                    (delimiter != ' ' && count >= first->extent && row->extent <= first->count);
        run->is_headed |= i >= floor && fits && count > 1 && !has_number(row) &&
                          has_label_over_number(row, skipped, first);
        if (run->named == NO_ROW && is_named_by(row, first, delimiter, choice)) run->named = i;
    }
    /* "land,2019,2020" has numbers, and so is the first row of its run. */
    size_t column =
        run->named == NO_ROW && run->rows > 1 ? find_chosen_name(first, delimiter, choice) : NO_ROW;
    if (column != NO_ROW && kind_at(&sample->rows[run->last], column) != CELL_LABEL &&
        (!run->is_headed || first->of_kind[CELL_LABEL] > 0))
        run->named = run->first;
}

/* Spaces also stand within names such as "Room 101", so only rows without labels speak for them. */
static size_t digits_in_numbers(const sample_row *row, bool only_if_pure) {
    size_t digits = 0;
    if (only_if_pure && row->of_kind[CELL_NUMBER] + row->of_kind[CELL_MISSING] < row->count)
        return 0;
    for (size_t column = 0; column < row->count; column++)
        if (row->cells[column].kind == CELL_NUMBER)
            digits += count_of(row->cells[column].text, isalnum);
    return digits;
}

row_run run_after(const table_sample *sample, size_t from, const char *choice) {
    row_run run = {.first = from, .named = NO_ROW};
    while (run.first < sample->count && !has_number(&sample->rows[run.first])) run.first++;
    if (run.first >= sample->count) return (row_run){.first = NO_ROW, .named = NO_ROW};
    size_t pure_rows = 0;
    for (size_t i = run.first; i < sample->count; i++) {
        const sample_row *row = &sample->rows[i];
        if (!continues(&sample->rows[run.first], row, sample->delimiter)) break;
        if (!has_number(row)) continue;
        if (i > run.first && names_columns_of(row - 1, row)) break;
        run.last = i;
        run.rows++;
        run.digits += digits_in_numbers(row, false);
        pure_rows += row->of_kind[CELL_LABEL] == 0;
    }
    run.is_pure = 2 * pure_rows > run.rows;
    look_above(sample, &run, from, choice);
    if (is_cut_wrongly(&sample->rows[run.first], sample->delimiter))
        run.is_headed = run.is_pure = false;
    run.is_prose = sample->delimiter == ' ' && !run.is_headed && !run.is_pure && run.rows == 1;
    return run;
}

/* Of two runs in different lines. Of those that have the chosen name, the first is kept. */
static bool is_likelier_data(row_run a, row_run b) {
    if (a.named != NO_ROW || b.named != NO_ROW) return b.named == NO_ROW;
    if (a.is_prose != b.is_prose) return b.is_prose;
    bool solid = a.is_headed || a.is_pure;
    return solid != (b.is_headed || b.is_pure) ? solid : a.digits >= b.digits;
}

static size_t widest_row(const table_sample *sample, row_run run) {
    size_t widest = 0;
    for (size_t i = run.first; i <= run.last; i++)
        if (has_number(&sample->rows[i]) && sample->rows[i].count > widest)
            widest = sample->rows[i].count;
    return widest;
}

/* Unless the delimiter is `certain`, a run that it does not cut says nothing for it. */
static row_run best_run(const table_sample *sample, const char *choice, bool certain) {
    row_run best = {.first = NO_ROW, .named = NO_ROW};
    for (row_run run = run_after(sample, 0, choice); run.first != NO_ROW;
         run = run_after(sample, run.last + 1, choice))
        if ((certain || run.is_headed || widest_row(sample, run) > 1) &&
            (best.first == NO_ROW || is_likelier_data(run, best)))
            best = run;
    return best;
}

/* In the lines from `first` to `last`. */
static size_t digits_cut_out(const table_sample *sample, size_t first, size_t last) {
    size_t digits = 0;
    for (const sample_row *row = sample->rows; row < sample->rows + sample->count; row++)
        if (has_number(row) && row->start.line >= first && row->start.line <= last)
            digits += digits_in_numbers(row, sample->delimiter == ' ');
    return digits;
}

/* Whether `a` beats `b`, whose delimiter is earlier in the list and so wins a tie. */
static bool is_better_cut(const table_sample *a, row_run in_a, const table_sample *b,
                          row_run in_b) {
    size_t a_first = a->rows[in_a.first].start.line;
    size_t a_last = a->rows[in_a.last].start.line;
    size_t b_first = b->rows[in_b.first].start.line;
    size_t b_last = b->rows[in_b.last].start.line;
    if (a_last < b_first || b_last < a_first)
        return is_likelier_data(in_a, in_b) &&
               (in_a.digits != in_b.digits || !is_likelier_data(in_b, in_a));
    /* Whether such lines are one number each is a question of its own. */
    if (a->delimiter == NO_DELIMITER) return false;
    if (in_a.is_headed != in_b.is_headed) return in_a.is_headed;
    size_t first = a_first < b_first ? a_first : b_first;
    size_t last = a_last > b_last ? a_last : b_last;
    return digits_cut_out(a, first, last) > digits_cut_out(b, first, last);
}

fc_status run_find_best(const table_bytes *bytes, place start, char given,
                        const table_dialect *dialect, const char *choice, table_sample *sample,
                        row_run *run, fc_error *error) {
    const char only[] = {given, '\0'};
    const char *candidates = given ? only : dialect->decimal_mark == ',' ? ";\t| ,\n" : ",;\t| \n";
    off_t end = sample_end(bytes, start, bytes->end);
    *sample = (table_sample){0};
    *run = (row_run){.first = NO_ROW};
    for (const char *delimiter = candidates; *delimiter; delimiter++) {
        table_sample rival;
        fc_status status = sample_take(&rival, bytes, start, end, *delimiter, 0, dialect, error);
        row_run found = best_run(&rival, choice, given || *delimiter == NO_DELIMITER);
        if (run->first == NO_ROW ||
            (found.first != NO_ROW && is_better_cut(&rival, found, sample, *run))) {
            sample_free(sample);
            *sample = rival;
            *run = found;
        } else {
            sample_free(&rival);
        }
        if (status != FC_OK) return status;
    }
    return FC_OK;
}
