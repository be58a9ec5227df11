#include "table/footer.h"

#include <ctype.h>
#include <string.h>

#include "table/fit.h"

enum { LONGEST_FOOTER = 64 << 10 };

static summary_word summary_word_of(const sample_row *row) {
    summary_word strongest = NO_SUMMARY;
    for (size_t column = 0; column < row->count; column++) {
        if (row->cells[column].kind != CELL_LABEL) continue;
        summary_word word = summary_word_in(row->cells[column].text);
        if (word > strongest) strongest = word;
    }
    return strongest;
}

/* Whether the row may hold numbers of the table, or of another that must not be passed over. */
static bool holds_data(const table_layout *layout, const sample_row *row,
                       const table_dialect *dialect) {
    row_fit fit = fit_of(layout, row);
    const char *start = row->line + strspn(row->line, " \t+-.\"");
    if (row->is_comment) return hash_line_is(layout, row->cells[0].text, fit, dialect) != A_COMMENT;
    if (isdigit((unsigned char)*start) && count_of(start, isdigit) >= count_of(start, isalpha))
        return true;
    bool is_text = misfits(fit) > 0 || (fit.numbers == 0 && kind_at(row, 1) == CELL_LABEL);
    if (is_text && announces_a_note(row->line)) return false;
    if (misfits(fit) > 0 && fit.is_full && fit.numbers > 0 && fit.numbers >= misfits(fit))
        return true;
    if (fit.numbers + fit.gaps + fit.dates == 0) return false;
    return (fit.is_full || misfits(fit) == 0) && joins_the_data(layout, row, dialect) &&
           !strstr(row->line, "-----");
}

/* A lone "Bo" under "Al,1" may be a row that lacks its number, and so is no note. */
static bool starts_footer(const table_layout *layout, const sample_row *row, bool rows_are_spaced) {
    row_fit fit = fit_of(layout, row);
    if (row->is_comment) return false;
    if (announces_a_note(row->cells[0].text) || announces_a_note(row->line) ||
        (row->is_set_apart && !rows_are_spaced))
        return true;
    if (misfits(fit) == 0) return !fit.is_full && reads_as_note(row->line);
    return reads_as_note(row->cells[0].text) ||
           (layout->delimiter == ' ' && fit.numbers < misfits(fit) && row->count >= 3 &&
            fit.labels >= 3) ||
           (!fit.is_full && (column_kind(layout, 0) != CELL_LABEL || reads_as_note(row->line)) &&
            kind_at(row, 0) == CELL_LABEL);
}

static void note_summary(table_layout *layout, const table_sample *tail, size_t last,
                         bool rows_are_spaced) {
    const sample_row *row = &tail->rows[last];
    row_fit fit = fit_of(layout, row);
    bool apart = row->is_set_apart && !rows_are_spaced;
    bool odd = misfits(fit) > 0 || apart ||
               (kind_at(row, 0) == CELL_EMPTY && column_kind(layout, 0) != CELL_EMPTY);
    summary_word word = summary_word_of(row);
    if (word == MAY_BE_A_NAME && !odd) word = NO_SUMMARY;
    /* Such as a balance under the dates of a statement, in whatever language. */
    if (word == NO_SUMMARY && fit.is_full &&
        (fit.labels_for_dates > 0 || (fit.labels > 0 && apart)))
        word = A_STATISTIC;
    if (row->is_comment || row->start.offset == layout->data.offset || (word == NO_SUMMARY && !odd))
        return;
    layout->summary = row->start.offset;
    layout->summary_word = word;
    layout->summary_is_odd = odd;
    /* Only the first of "Total", "Mean" and "Max" can be checked, but all must go or stay. */
    for (; word != NO_SUMMARY && last > 1 && summary_word_of(&tail->rows[last - 1]) >= A_STATISTIC;
         last--) {
        layout->summary = tail->rows[last - 1].start.offset;
        layout->summary_word = A_STATISTIC;
    }
}

static void split_tail(table_layout *layout, const table_sample *tail,
                       const table_dialect *dialect) {
    size_t after = tail->count;
    while (after > 0 && !holds_data(layout, &tail->rows[after - 1], dialect)) after--;
    if (after == 0) return;
    size_t spaced = 0;
    for (size_t i = 1; i + 1 < after; i++) spaced += tail->rows[i].is_set_apart;
    size_t footer = after;
    while (footer < tail->count && !starts_footer(layout, &tail->rows[footer], spaced > 0))
        footer++;
    if (footer < tail->count) layout->summary = layout->end = tail->rows[footer].start.offset;
    while (footer > after && tail->rows[footer - 1].is_comment) footer--;
    note_summary(layout, tail, footer - 1, spaced > 0);
}

fc_status footer_find(table_layout *layout, const table_bytes *bytes, const table_dialect *dialect,
                      fc_error *error) {
    layout->summary = layout->end = bytes->end;
    if (dialect->footer_is_given && dialect->footer_lines == 0) return FC_OK;
    place start = layout->data;
    if (bytes->end - start.offset > LONGEST_FOOTER) {
        table_bytes above = {bytes->descriptor, start.offset, bytes->end - LONGEST_FOOTER};
        start.offset = bytes_last_lines(&above, 2);
    }
    table_sample tail;
    fc_status status = sample_take(&tail, bytes, start, bytes->end, layout->delimiter,
                                   layout->width, dialect, error);
    if (status == FC_OK) split_tail(layout, &tail, dialect);
    sample_free(&tail);
    layout->footer_lines = bytes_lines_after(bytes, layout->end);
    return status;
}
